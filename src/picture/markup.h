/* Users' text and numbers, made ready for SVG and for Graphviz's HTML-like labels. */
#ifndef GW_PICTURE_MARKUP_H
#define GW_PICTURE_MARKUP_H

#include "base/number.h"
#include "base/text.h"

/* Widths are in ems: multiples of the font size. Text is cut with "…" past its last line. */
enum { GW_TEXT_EMS = 40, GW_TEXT_LINES = 10 };

/* A piece of a longer string. */
typedef struct {
    const char *bytes;
    size_t length;
} gw_text_line;

typedef struct {
    gw_text_line lines[GW_TEXT_LINES];
    size_t count; /* 0 for NULL or empty text */
    bool cut;     /* more followed the last line */
} gw_paragraph;

/* Breaks at line ends, and where a line would grow wider than `ems`: at a space if it can. */
gw_paragraph gw_wrap(const char *text, double ems, size_t most_lines);

/* A generous guess at the widest line. */
double gw_paragraph_width(const gw_paragraph *paragraph);
double gw_text_width(const char *text);

/* One line for SVG or DOT, and a whole paragraph as the text of a DOT label. Control
 * characters become their symbols, and bytes that are not UTF-8 become U+FFFD. */
void gw_put_escaped_line(gw_text *out, const gw_paragraph *paragraph, size_t i, bool for_dot);
void gw_put_dot_paragraph(gw_text *out, const gw_paragraph *paragraph);
void gw_put_dot_text(gw_text *out, const char *text);

/* A number for reading: rounded, without a sign on zero, and "NaN" or "∞" where it applies. */
gw_digits gw_shown(double value, size_t digits);

/* With commas between thousands. */
gw_digits gw_counted(size_t count);

/* In subscript digits; `count` has at most ten. */
gw_digits gw_subscript(size_t count);

static inline const char *gw_plural(size_t count) { return count == 1 ? "" : "s"; }
static inline bool gw_has_text(const char *text) { return text && *text; }

#endif
