# Build lists to be merged into the folders' own.
