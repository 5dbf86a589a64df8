/* An ONNX file in the making. Its operators are written as text, such as
 *
 *     u=Add(a,1);ReduceSum(Log(u),[k],keepdims=0)
 *
 * The last statement gives the result. An argument is one of these:
 *
 *     a          a variable; a, b and c begin as the operands
 *     #12        a value by its number; #0 is an absent one
 *     1.5, -inf  a number of the file's type
 *     $3, [0,k]  an integer, and a vector of them; k is the axis
 *     Real(x)    x, cast to the file's type
 *     axis=1     an attribute: an integer, a list, 'text', or @ for the graph that was ended last
 *     >12        a value that the operator gives, where it has several or they have names
 *
 * After a failure the graph holds the error and nothing more is written, so check once. */
#ifndef GW_IO_ONNX_FILE_H
#define GW_IO_ONNX_FILE_H

#include <gradweave/onnx.h>

#include "base/text.h"
#include "graph/handles.h"

/* Where its name begins among the file's names. */
typedef unsigned gw_onnx_value;

typedef enum {
    GW_ONNX_FLOAT = 1,
    GW_ONNX_INT64 = 7,
    GW_ONNX_BOOL = 9,
    GW_ONNX_DOUBLE = 11
} gw_onnx_type;
typedef enum { GW_ONNX_INPUT = 11, GW_ONNX_OUTPUT = 12 } gw_onnx_side;

typedef struct {
    gw_graph *graph;
    gw_onnx_type real;
    gw_text names;
    gw_hash_table by_name;
    gw_text weights;        /* those of all graphs are in the outermost */
    gw_text current, ended; /* the fields of two graphs */

    /* The batch: its rows as built, or 0 if it is fixed; and an input's axis that has its length.
     */
    size_t rows, rows_axis;
    gw_onnx_value rows_input;
    gw_onnx_value mode; /* that of gw_training, which is 0; absent if it is an input */

    gw_onnx_value variables['z' - 'a' + 1];
    size_t axis;
} gw_onnx_file;

void gw_onnx_begin(gw_onnx_file *file, gw_graph *graph, gw_type type);
static inline bool gw_onnx_ok(const gw_onnx_file *file) {
    return file->graph->failure.status == GW_OK;
}

/* Writes the file unless something has failed, and frees it. */
gw_status gw_onnx_finish(gw_onnx_file *file, const char *path, const gw_onnx_options *options);

/* A new value. If the name is taken, it gets a number after it. */
gw_onnx_value gw_onnx_name(gw_onnx_file *file, const char *wanted);

gw_onnx_value gw_onnx_put(gw_onnx_file *file, const char *format, ...) GW_PRINTF(2, 3);
gw_onnx_value gw_onnx_put_text(gw_onnx_file *file, gw_text *text); /* and frees it */

gw_onnx_value gw_onnx_weight(gw_onnx_file *file, const char *name, gw_onnx_type type,
                             gw_extent shape, gw_type from, const void *values);
void gw_onnx_port(gw_onnx_file *file, gw_onnx_side side, gw_onnx_value value, gw_onnx_type type,
                  gw_extent shape);

/* What is written between these two is a graph of its own, which sees the values around it. */
gw_text gw_onnx_begin_graph(gw_onnx_file *file);
void gw_onnx_end_graph(gw_onnx_file *file, gw_text outer);

#endif
