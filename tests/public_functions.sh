#!/bin/sh
# Lists the functions that the public headers declare. A declaration starts in the first column.
cat "$SOURCE_DIR"/include/gradweave/*.h | grep -v '^typedef' | grep -o '^[A-Za-z][^(]*(' |
    sed -n 's/^\(.*[ *]\)\{0,1\}\(gw_[a-z0-9_]*\)($/\2/p' | LC_ALL=C sort -u
