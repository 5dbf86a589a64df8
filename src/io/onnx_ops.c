/* An op is written by its row in a table or by a function here. Without either, it is written as
 * its body or as the primitives of its rule; without those, it is refused. */
#include "io/onnx_ops.h"

#include <gradweave/conv.h>

#include "base/number.h"
#include "graph/recipe.h"

/* clang-format off */
static const char *const onnx_primitives[GW_PRIMITIVE_COUNT] = {
    [GW_DO_COPY] = "a",           [GW_DO_ADD] = "Add(a,b)",    [GW_DO_SUB] = "Sub(a,b)",
    [GW_DO_MUL] = "Mul(a,b)",     [GW_DO_DIV] = "Div(a,b)",    [GW_DO_POW] = "Pow(a,b)",
    [GW_DO_NEG] = "Neg(a)",       [GW_DO_ABS] = "Abs(a)",      [GW_DO_SQRT] = "Sqrt(a)",
    [GW_DO_EXP] = "Exp(a)",       [GW_DO_LOG] = "Log(a)",      [GW_DO_FLOOR] = "Floor(a)",
    [GW_DO_SIN] = "Sin(a)",       [GW_DO_COS] = "Cos(a)",      [GW_DO_TAN] = "Tan(a)",
    [GW_DO_ASIN] = "Asin(a)",     [GW_DO_ACOS] = "Acos(a)",    [GW_DO_ATAN] = "Atan(a)",
    [GW_DO_SINH] = "Sinh(a)",     [GW_DO_COSH] = "Cosh(a)",    [GW_DO_TANH] = "Tanh(a)",
    [GW_DO_ASINH] = "Asinh(a)",   [GW_DO_ACOSH] = "Acosh(a)",  [GW_DO_ATANH] = "Atanh(a)",
    [GW_DO_MAX] = "Max(a,b)",     [GW_DO_MIN] = "Min(a,b)",    [GW_DO_ERF] = "Erf(a)",
    [GW_DO_SIGMOID]    = "Sigmoid(a)",
    [GW_DO_SOFTPLUS]   = "Softplus(a)",
    [GW_DO_ERFC]       = "Sub(1,Erf(a))",
    [GW_DO_LESS]       = "Real(Less(a,b))",
    [GW_DO_LESS_EQUAL] = "Real(LessOrEqual(a,b))",
    [GW_DO_EQUAL]      = "Real(Equal(a,b))",
    [GW_DO_NOT_EQUAL]  = "Real(Not(Equal(a,b)))",
    [GW_DO_WHERE]      = "Where(Equal(a,0),c,b)",
    [GW_DO_LOG2]       = "Div(Log(a),Log(2))",
    [GW_DO_LOG10]      = "Div(Log(a),Log(10))",
    [GW_DO_EXPM1]      = "t=Tanh(Mul(a,0.5));Where(Less(Abs(a),0.5),Div(Add(t,t),Sub(1,t)),Sub(Exp(a),1))",
    [GW_DO_LOG1P]      = "u=Add(a,1);Sub(Log(u),Where(Less(Abs(a),0.5),Div(Sub(Sub(u,1),a),u),0))",
    [GW_DO_HYPOT]      = ("x=Abs(a);y=Abs(b);m=Max(x,y);r=Where(Equal(x,y),1,Div(Min(x,y),m));"
                          "Mul(m,Sqrt(Add(Mul(r,r),1)))"),
    /* x + 1/x has the sign of x, even at ±0 and ±∞. */
    [GW_DO_ATAN2]      = ("p=Where(Less(Add(a,Div(1,a)),0),-3.141592653589793,3.141592653589793);"
                          "Add(Atan(Div(a,Where(Equal(a,0),1,b))),Where(Less(Add(b,Div(1,b)),0),p,0))")};

/* An empty text refuses an op whose body could not be written either, so that the error names it. */
static const char *const onnx_texts[GW_OP_COUNT] = {
    [GW_OP_RELU]           = "Relu(a)",
    [GW_OP_MAX]            = "Max(a,b)",
    [GW_OP_MIN]            = "Min(a,b)",
    [GW_OP_DOT]            = "MatMul(a,b)",
    [GW_OP_MATMUL]         = "MatMul(a,b)",
    [GW_OP_OUTER]          = "Mul(Unsqueeze(a,[1]),b)",
    [GW_OP_SUM]            = "ReduceSum(a,keepdims=0)",
    [GW_OP_PROD]           = "ReduceProd(a,keepdims=0)",
    [GW_OP_MEAN]           = "ReduceMean(a,keepdims=0)",
    [GW_OP_SUM_AXIS]       = "ReduceSum(a,[k],keepdims=0)",
    [GW_OP_PROD_AXIS]      = "ReduceProd(a,[k],keepdims=0)",
    [GW_OP_MEAN_AXIS]      = "ReduceMean(a,[k],keepdims=0)",
    [GW_OP_MAX_AXIS]       = "ReduceMax(a,[k],keepdims=0)",
    [GW_OP_MIN_AXIS]       = "ReduceMin(a,[k],keepdims=0)",
    [GW_OP_ARGMAX]         = "Real(ArgMax(a,axis=k,keepdims=0))",
    [GW_OP_ARGMIN]         = "Real(ArgMin(a,axis=k,keepdims=0))",
    [GW_OP_SOFTMAX]        = "Softmax(a,axis=k)",
    [GW_OP_LOG_SOFTMAX]    = "LogSoftmax(a,axis=k)",
    [GW_OP_CUMSUM]         = "CumSum(a,$k)",
    [GW_OP_REVERSE_CUMSUM] = "CumSum(a,$k,reverse=1)",
    [GW_OP_GATHER]         = "Gather(a,Cast(b,to=7))",
    [GW_OP_DET]            = "Det(a)",
    [GW_OP_SOLVE] = "", [GW_OP_INV] = "", [GW_OP_LOGDET] = ""};
/* clang-format on */

/* One node, and the values of its operands. */
typedef struct {
    gw_onnx_file *file;
    gw_node node;
    gw_extent shape;
    gw_operation operation;
    size_t n;
    const gw_onnx_value *values;
} onnx_site;

typedef struct {
    char text[2 * GW_MAX_RANK * 21 + 2];
} onnx_list;

static onnx_list onnx_list_of(size_t n, const size_t *numbers) {
    onnx_list list = {""};
    for (size_t i = 0, at = 0; i < n; i++)
        at += gw_format(list.text + at, sizeof list.text - at, "%s%lld", i ? "," : "",
                        (long long)numbers[i]);
    return list;
}

static gw_onnx_value onnx_operand(const onnx_site *at, size_t k) {
    return at->values[gw_operand_of(at->node, k).index];
}

static gw_onnx_value refuse_onnx_op(const onnx_site *at) {
    gw_fail(at->file->graph, GW_ERROR_ARGUMENT, "write_onnx: ONNX cannot express the op %s, of %s",
            gw_inspect(at->node).op, gw_describe(at->node).text);
    return 0;
}

/* As in a program, each length of the batch is in proportion to the input's, and rounded up. */
gw_onnx_value gw_onnx_shape(gw_onnx_file *file, gw_extent shape) {
    if (!file->rows || !shape.batch)
        return gw_onnx_put(file, "[%s]", onnx_list_of(shape.rank, shape.dims).text);
    size_t each[GW_MAX_RANK], more[GW_MAX_RANK];
    for (size_t axis = 0; axis < shape.rank; axis++) {
        each[axis] = gw_is_batch_axis(shape, axis) ? shape.dims[axis] : 0;
        more[axis] = each[axis] ? file->rows - 1 : shape.dims[axis] * file->rows;
    }
    return gw_onnx_put(file, "Div(Add(Mul(Shape(#%u,start=%zu,end=%zu),[%s]),[%s]),[%zu])",
                       file->rows_input, file->rows_axis, file->rows_axis + 1,
                       onnx_list_of(shape.rank, each).text, onnx_list_of(shape.rank, more).text,
                       file->rows);
}

/* A lone batch axis takes what the others leave, which ONNX writes as −1. */
static gw_onnx_value reshape_in_onnx(gw_onnx_file *file, gw_onnx_value x, gw_extent shape) {
    if (file->rows && __builtin_popcount(shape.batch) == 1)
        shape.dims[__builtin_ctz(shape.batch)] = SIZE_MAX, shape.batch = 0;
    return gw_onnx_put(file, "Reshape(#%u,#%u)", x, gw_onnx_shape(file, shape));
}

static gw_onnx_value put_onnx_recipe(const onnx_site *at) {
    gw_recipe recipe;
    gw_recipe_of(at->operation.op, gw_constant_at(at->node.graph, at->node.index), &recipe);
    gw_onnx_value slots[GW_RECIPE_SLOTS] = {0}, result = 0;
    for (size_t k = 0; k < at->n; k++) slots[k] = onnx_operand(at, k);
    for (size_t i = 0; i < recipe.n_numbers; i++)
        if (recipe.used >> (GW_RECIPE_NUMBERS + i) & 1)
            slots[GW_RECIPE_NUMBERS + i] = gw_onnx_put(at->file, "%+.17g", recipe.numbers[i]);
    for (const gw_instruction *step = recipe.steps; step < recipe.steps + recipe.n_steps; step++) {
        if (!onnx_primitives[step->primitive]) return refuse_onnx_op(at);
        for (size_t k = 0; k < 3; k++) at->file->variables[k] = slots[step->in[k]];
        result = slots[step->out] = gw_onnx_put(at->file, "%s", onnx_primitives[step->primitive]);
    }
    return result;
}

static gw_onnx_value put_onnx_view(const onnx_site *at) {
    const gw_operation *view = &at->operation;
    size_t order[GW_MAX_RANK];
    for (size_t axis = 0; axis < at->shape.rank; axis++) order[axis] = view->order[axis];
    switch (view->op) {
    case GW_OP_RESHAPE: return reshape_in_onnx(at->file, onnx_operand(at, 0), at->shape);
    case GW_OP_BROADCAST:
        return gw_onnx_put(at->file, "Expand(a,#%u)", gw_onnx_shape(at->file, at->shape));
    case GW_OP_TRANSPOSE:
    case GW_OP_PERMUTE:
        return gw_onnx_put(at->file, "Transpose(a,perm=[%s])",
                           onnx_list_of(at->shape.rank, order).text);
    case GW_OP_AT: return gw_onnx_put(at->file, "Gather(a,$%zu,axis=k)", view->begin);
    case GW_OP_SLICE:
        return gw_onnx_put(at->file, "Slice(a,[%zu],[%zu],[k],[%zu])", view->begin,
                           view->begin + (at->shape.dims[view->axis] - 1) * view->step + 1,
                           view->step);
    default: return refuse_onnx_op(at);
    }
}

static gw_onnx_value put_onnx_join(const onnx_site *at) {
    gw_text text = {.allocator = gw_allocator_of(at->file->graph)};
    gw_text_put(&text, "Concat(axis=k");
    for (size_t k = 0; k < at->n; k++)
        gw_text_printf(&text, at->operation.op == GW_OP_STACK ? ",Unsqueeze(#%u,[k])" : ",#%u",
                       onnx_operand(at, k));
    gw_text_put(&text, ")");
    return gw_onnx_put_text(at->file, &text);
}

/* Pad could name its axis, but ONNX Runtime then moves a transpose past it wrongly. */
static gw_onnx_value pad_in_onnx(gw_onnx_file *file, gw_onnx_value x, size_t rank, size_t axis,
                                 size_t before, size_t after) {
    size_t pads[2 * (GW_MAX_RANK + 1)] = {0};
    pads[axis] = before, pads[rank + axis] = after;
    return gw_onnx_put(file, "Pad(#%u,[%s])", x, onnx_list_of(2 * rank, pads).text);
}

/* The gaps of a step are padding on an axis of their own, which then joins the padded one. */
static gw_onnx_value put_onnx_pad(const onnx_site *at) {
    gw_onnx_file *file = at->file;
    const size_t rank = at->shape.rank, axis = at->operation.axis, step = at->operation.step;
    gw_onnx_value sum = 0;
    for (size_t k = 0; k < at->n; k++) {
        const size_t begin = gw_operand_begin(at->node, k);
        gw_extent shape = gw_extent_of(gw_operand_of(at->node, k));
        gw_onnx_value part = onnx_operand(at, k);
        if (step > 1) {
            shape.dims[axis] *= step;
            part = gw_onnx_put(file, "Unsqueeze(#%u,[%zu])", part, axis + 1);
            part = reshape_in_onnx(file, pad_in_onnx(file, part, rank + 1, axis + 1, 0, step - 1),
                                   shape);
            shape.dims[axis] -= step - 1;
            part = gw_onnx_put(file, "Slice(#%u,[0],[%zu],[k])", part, shape.dims[axis]);
        }
        part = pad_in_onnx(file, part, rank, axis, begin,
                           at->shape.dims[axis] - begin - shape.dims[axis]);
        sum = k ? gw_onnx_put(file, "Add(#%u,#%u)", sum, part) : part;
    }
    return sum;
}

/* The operands are pairs of entries and indices, and perhaps then a table to add them to. */
static gw_onnx_value put_onnx_scatter(const onnx_site *at) {
    const gw_onnx_value shape = gw_onnx_shape(at->file, at->shape);
    gw_onnx_value table =
        at->n % 2 ? onnx_operand(at, at->n - 1) : gw_onnx_put(at->file, "Expand(0,#%u)", shape);
    for (size_t k = 0; k + 1 < at->n; k += 2)
        table =
            gw_onnx_put(at->file,
                        "x=Flatten(#%u,axis=%zu);i=Expand(Reshape(Cast(#%u,to=7),[-1,1]),Shape(x));"
                        "Reshape(ScatterElements(Flatten(#%u),i,x,reduction='add'),#%u)",
                        onnx_operand(at, k), gw_rank_of(gw_operand_of(at->node, k + 1)),
                        onnx_operand(at, k + 1), table, shape);
    return table;
}

static gw_onnx_value put_onnx_recurrence(const onnx_site *at) {
    gw_onnx_file *file = at->file;
    const gw_extent line = gw_extent_without(at->shape, at->operation.axis);
    const gw_text outer = gw_onnx_begin_graph(file);
    gw_onnx_value in[3];
    for (size_t k = 0; k < 3; k++)
        gw_onnx_port(file, GW_ONNX_INPUT, in[k] = gw_onnx_name(file, "entry"), file->real, line);
    gw_onnx_port(file, GW_ONNX_OUTPUT,
                 gw_onnx_put(file, "Add(Mul(#%u,#%u),#%u)", in[1], in[0], in[2]), file->real, line);
    gw_onnx_port(file, GW_ONNX_OUTPUT, gw_onnx_put(file, "Identity(#%u)", in[0]), file->real, line);
    gw_onnx_end_graph(file, outer);
    const int back = gw_runs_backward(at->operation.op);
    const gw_onnx_value shape = gw_onnx_shape(file, line), last = gw_onnx_name(file, "last");
    return gw_onnx_put(
        file,
        "Scan(Expand(%+.17g,#%u),a,b,>%u,>%u,body=@,num_scan_inputs=2,scan_input_axes=[k,k],"
        "scan_output_axes=[k],scan_input_directions=[%d,%d],scan_output_directions=[%d])",
        at->operation.constant, shape, last, gw_onnx_name(file, "Scan"), back, back, back);
}

static gw_onnx_value put_onnx_window(const onnx_site *at) {
    gw_window_info info = gw_inspect_window(at->node);
    const gw_op op = at->operation.op;
    const gw_conv_options *options = &info.options;
    /* Some versions of ONNX Runtime miscount the padding in a dilated mean. The Sum keeps them
     * from taking it back into the pool. */
    for (size_t i = 0; op == GW_OP_MEAN_POOL && i < info.axes; info.options.padding[i++] = 0)
        if (options->padding[i])
            *at->file->variables = pad_in_onnx(at->file, *at->file->variables, at->shape.rank,
                                               2 + i, options->padding[i], options->padding[i]);
    const onnx_list padding = onnx_list_of(info.axes, options->padding);
    gw_text text = {.allocator = gw_allocator_of(at->file->graph)};
    if (op == GW_OP_CONV) gw_text_printf(&text, "Conv(a,b,group=%zu", options->groups);
    if (op == GW_OP_CONV_TRANSPOSE)
        gw_text_printf(&text, "ConvTranspose(a,b,group=%zu,output_padding=[%s]", options->groups,
                       onnx_list_of(info.axes, options->output_padding).text);
    if (op == GW_OP_MAX_POOL) gw_text_put(&text, "MaxPool(a");
    if (op == GW_OP_MEAN_POOL) gw_text_put(&text, "AveragePool(Sum(a)");
    gw_text_printf(&text, ",kernel_shape=[%s],strides=[%s],dilations=[%s],pads=[%s,%s])",
                   onnx_list_of(info.axes, info.window).text,
                   onnx_list_of(info.axes, options->stride).text,
                   onnx_list_of(info.axes, options->dilation).text, padding.text, padding.text);
    return gw_onnx_put_text(at->file, &text);
}

/* The fourth operand is a bias, which may hide every key. */
static gw_onnx_value put_onnx_attention(const onnx_site *at) {
    gw_onnx_file *file = at->file;
    const size_t rank = at->shape.rank;
    size_t order[GW_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++)
        order[axis] = axis + 2 < rank ? axis : 2 * rank - 3 - axis;
    gw_onnx_put(file, "s=MatMul(Mul(a,%+.17g),Transpose(b,perm=[%s]))", at->operation.constant,
                onnx_list_of(rank, order).text);
    if (at->n > 3) gw_onnx_put(file, "s=Add(s,#%u)", onnx_operand(at, 3));
    if (at->operation.begin)
        gw_onnx_put(file, "s=Add(s,Trilu(Expand(-inf,[%zu,%zu]),$1))", at->shape.dims[rank - 2],
                    gw_extent_of(gw_operand_of(at->node, 1)).dims[rank - 2]);
    return gw_onnx_put(file, at->n > 3
                                 ? "MatMul(Where(Equal(ReduceMax(s,[-1]),-inf),0,Softmax(s)),c)"
                                 : "MatMul(Softmax(s),c)");
}

/* The runtime draws its own numbers. Like ours, they are never 0 or 1. */
static gw_onnx_value put_onnx_uniform(const onnx_site *at) {
    return gw_onnx_put(at->file, "Clip(RandomUniformLike(Expand(0,#%u)),0x1p-25,0x0.ffffffp0)",
                       gw_onnx_shape(at->file, at->shape));
}

static gw_onnx_value (*const onnx_writers[GW_OP_COUNT])(const onnx_site *) = {
    [GW_OP_ATTENTION] = put_onnx_attention,
    [GW_OP_RANDOM_UNIFORM] = put_onnx_uniform,
    [GW_OP_CONV] = put_onnx_window,
    [GW_OP_CONV_TRANSPOSE] = put_onnx_window,
    [GW_OP_MAX_POOL] = put_onnx_window,
    [GW_OP_MEAN_POOL] = put_onnx_window,
    [GW_OP_STACK] = put_onnx_join,
    [GW_OP_CONCAT] = put_onnx_join,
    [GW_OP_PAD] = put_onnx_pad,
    [GW_OP_SCATTER] = put_onnx_scatter,
    [GW_OP_RECURRENCE] = put_onnx_recurrence,
    [GW_OP_REVERSE_RECURRENCE] = put_onnx_recurrence};

bool gw_onnx_uses_body(gw_node node) {
    const gw_op op = gw_op_of(node);
    return gw_ops[op].method == GW_BY_BODY && !onnx_texts[op] && !onnx_writers[op];
}

gw_onnx_value gw_onnx_put_op(gw_onnx_file *file, gw_node node, const gw_onnx_value *values) {
    const gw_tensor_record *tensor = gw_tensor_record_at(node.graph, node.index);
    const gw_op op = gw_op_of(node);
    const onnx_site at = {file,
                          node,
                          gw_extent_of(node),
                          tensor ? tensor->operation : (gw_operation){.op = op},
                          gw_operand_count_at(node.graph, node.index),
                          values};
    for (size_t k = 0; k < gw_smaller(at.n, 3); k++) file->variables[k] = onnx_operand(&at, k);
    file->axis = at.operation.axis;
    if (onnx_texts[op] && *onnx_texts[op]) return gw_onnx_put(file, "%s", onnx_texts[op]);
    if (onnx_writers[op]) return onnx_writers[op](&at);
    if (gw_ops[op].method == GW_BY_VIEW) return put_onnx_view(&at);
    return gw_ops[op].method == GW_BY_MAP ? put_onnx_recipe(&at) : refuse_onnx_op(&at);
}
