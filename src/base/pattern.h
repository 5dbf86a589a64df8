/* Patterns as the shell has them: * for any text, ? for one character, [a-z] and [!a-z] for one of
 * a set, and \ before a character that stands for itself. */
#ifndef GW_BASE_PATTERN_H
#define GW_BASE_PATTERN_H

#include <gradweave/base.h>

bool gw_matches_pattern(const char *pattern, const char *text);

#endif
