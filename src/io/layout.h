/* Working out from the first rows how a table was saved. */
#ifndef GW_IO_LAYOUT_H
#define GW_IO_LAYOUT_H

#include <gradweave/table.h>

#include "io/input.h"
#include "io/record.h"

typedef struct {
    gw_scanner start; /* at the header, or at the first row when there is none */
    bool has_header;
    bool lacks_corner; /* the header has no cell for the first column */
    size_t columns;
} gw_table_layout;

/* Looks at the unread bytes, and takes none of them. */
gw_status gw_detect_layout(const gw_input *input, const gw_table_options *options,
                           gw_table_layout *layout, gw_failure *failure);

/* The error for a record, starting on `line`, that could not be split at field `column`. */
gw_status gw_split_failure(const gw_input *input, gw_split_result result, size_t line,
                           size_t column, gw_failure *failure);

#endif
