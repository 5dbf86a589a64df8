/* Splitting delimited text into records and fields. Nothing here changes the text. */
#ifndef GW_IO_RECORD_H
#define GW_IO_RECORD_H

#include <gradweave/base.h>

typedef struct {
    const char *text; /* without its quotes and padding; inner quotes are still doubled */
    size_t length;
    double number; /* NaN unless the fast path read it */
    bool quoted;
    bool escaped; /* its inner quotes may also be written \", as R writes them */
} gw_field;

/* Start from {.allocator = ...}. Each split appends its fields. */
typedef struct {
    const gw_allocator *allocator;
    gw_field *items;
    size_t count, capacity;
    bool is_comment; /* the last record was aligned, and began with a # that is not a field */
} gw_fields;

typedef struct {
    const char *at, *end; /* a NUL stands at `end` */
    bool ended;           /* nothing will follow `end` */
    size_t line;          /* that of `at` */
    char separator;       /* '\n' for a single column */
    char decimal;         /* 0 while unknown */
    bool aligned;         /* any run of spaces and tabs is one separator */
} gw_scanner;

typedef enum {
    GW_SPLIT_RECORD,
    GW_SPLIT_END,
    GW_SPLIT_NEEDS_MORE,
    GW_SPLIT_OPEN_QUOTE,
    GW_SPLIT_AFTER_QUOTE,
    GW_SPLIT_TOO_WIDE,
    GW_SPLIT_NO_MEMORY
} gw_split_result;

/* Only GW_SPLIT_RECORD moves the scanner. After a fault, the last field is the one at fault. */
gw_split_result gw_split_record(gw_scanner *scanner, gw_fields *fields);

/* The number of fields up to the last that is not empty. */
size_t gw_filled_width(const gw_field *fields, size_t count);

#endif
