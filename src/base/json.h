/* JSON, read one token at a time. After a fault every call gives a harmless result, so check
 * once, with gw_json_finish. */
#ifndef GW_BASE_JSON_H
#define GW_BASE_JSON_H

#include "base/text.h"

/* Start from {text}, which ends in NUL. Strings are decoded in place. */
typedef struct {
    char *at;
    bool failed;
    bool opened; /* the last token began an object or array */
} gw_json;

/* Takes '{' or '['. Then call gw_json_key or gw_json_item before each value, until it says no. */
void gw_json_open(gw_json *json, char bracket);
const char *gw_json_key(gw_json *json);
bool gw_json_item(gw_json *json);

char *gw_json_string(gw_json *json);  /* \u0000 becomes U+FFFD, as it would end the string */
double gw_json_number(gw_json *json); /* finite */
size_t gw_json_count(gw_json *json);  /* digits alone; SIZE_MAX if only 64 bits hold it */
bool gw_json_null(gw_json *json);     /* takes a null if one is next */
void gw_json_skip(gw_json *json);     /* any value */

/* Whether all went well and nothing but spaces is left. */
bool gw_json_finish(gw_json *json);

/* Appends UTF-8 text as a JSON string. */
void gw_json_put_string(gw_text *text, const char *string);

#endif
