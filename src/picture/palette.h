/* The colours of every picture. The hues are Okabe and Ito's, which colour-blind readers can tell
 * apart. None carries meaning alone: a word, shape or dash repeats it, for print. */
#ifndef GW_PICTURE_PALETTE_H
#define GW_PICTURE_PALETTE_H

#define GW_INK "#1f2933"
#define GW_MUTED "#616e7c"
#define GW_FAINT "#a9b3bd"
#define GW_GRID "#e4e7eb"
#define GW_PAPER "#ffffff"

#define GW_BLUE "#0072b2"
#define GW_VERMILION "#c45100" /* darkened, to be read as text */
#define GW_GREEN "#00875f"
#define GW_PURPLE "#b5568b"
#define GW_ORANGE "#e69f00"
#define GW_SKY "#56b4e9"
#define GW_PLUM "#8a1258"

#define GW_PALE_BLUE "#dcedf8"
#define GW_PALE_GREEN "#e6f6ee"
#define GW_PALE_GREY "#f0f2f4"
#define GW_PALE_PLUM "#fbe6f1"
#define GW_PALE_SAND "#faf5e8"
#define GW_YELLOW "#fbf08a"

#endif
