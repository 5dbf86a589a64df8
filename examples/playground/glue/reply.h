/* How an answer gets to JavaScript: as the file "reply", in which keys and values take turns, with
 * a NUL before each. So the library can print straight into a value, and nothing is escaped. */
#ifndef PLAYGROUND_REPLY_H
#define PLAYGROUND_REPLY_H

#include <stdio.h>

#include <gradweave.h>

void reply_begin(void);

/* Adds the graph's error, if it has one, and closes the file. */
void reply_end(const gw_graph *graph);

/* The stream that takes this key's value. */
FILE *reply_field(const char *key);

void reply_text(const char *key, const char *text);
void reply_number(const char *key, double number);

/* The shape, a semicolon, and the first elements: "2 3;0.5 1 ...". */
void reply_elements(const char *key, gw_node node, double (*read)(gw_node, size_t));

/* A node's name in LaTeX. One without a name is f. */
void reply_symbol(const char *key, gw_node node);

#endif
