/* The back end for AArch64, under its standard calling convention. v31 and x16 are its own. It
 * leaves x18 alone, which some systems reserve. */
#include <stddef.h>
#include <string.h>

#include "compile/native/emitter.h"

#if defined(__aarch64__)

/* Instructions with every register 0. Those on numbers are for floats; A64_DOUBLES widens them. */
#define A64_DOUBLES 0x00400000U
#define A64_COMPARE_ONE 0x10000000U /* makes a comparison of vectors one of lane 0 alone */
#define A64_FCMEQ 0x4E20E400U
#define A64_FCMEQ_ZERO 0x4EA0D800U
#define A64_FCMGE 0x6E20E400U
#define A64_FCMGT 0x6EA0E400U
#define A64_FCMP 0x1E202000U
#define A64_AND 0x4E201C00U
#define A64_BIC 0x4E601C00U
#define A64_ORR 0x4EA01C00U
#define A64_BIT 0x6EA01C00U
#define A64_BIF 0x6EE01C00U
#define A64_DUP 0x4E000400U
#define A64_INS 0x6E000400U
#define A64_TBL 0x4E000000U
#define A64_FLOAT_ONES 0x4F03F600U
#define A64_DOUBLE_ONES 0x6F03F600U
#define A64_LD1R 0x4D40C800U

/* Stores. A64_LOADS makes each the matching load. */
#define A64_LOADS 0x00400000U
#define A64_SCALED 0x01000000U /* the offset counts elements, and not bytes */
#define A64_STUR_S 0xBC000000U
#define A64_STUR_D 0xFC000000U
#define A64_STUR_Q 0x3C800000U
#define A64_STUR_X 0xF8000000U
#define A64_STP_X 0xA9000000U
#define A64_STP_D 0x6D000000U

#define A64_ADD 0x8B000000U
#define A64_ADD_NUMBER 0x91000000U
#define A64_DECREMENT 0xF1000400U /* subs of 1 */
#define A64_MOVZ 0x52800000U
#define A64_MOVK_HIGH 0x72A00000U
#define A64_ADRP 0x90000000U
#define A64_B 0x14000000U
#define A64_B_IF 0x54000000U
#define A64_CBNZ 0x35000000U
#define A64_BLR 0xD63F0000U

/* Flipping the lowest bit negates a condition. After a comparison with NaN, the last two fail. */
enum { A64_IF_NOT_ZERO = 1, A64_IF_LESS = 4, A64_IF_LESS_EQUAL = 9 };

enum { A64_SPARE = 31 };
enum { A64_ADDRESS = 16, A64_VECTORS_LEFT = 17, A64_ROWS_LEFT = 19, A64_PROGRAM = 23, A64_SP = 31 };

/* Calls preserve x19 to x28. A pass makes no calls, so its arrays are in x0 to x10. */
static unsigned a64_base(unsigned base) {
    return base >= GW_BASE_ARRAY ? base - GW_BASE_ARRAY : base == GW_BASE_SCRATCH ? 20 : 19 + base;
}

/* Where a pass keeps the step of array k: x11 to x15, then x23 to x28. */
static unsigned a64_step(unsigned k) { return k < 5 ? 11 + k : 18 + k; }

static uint32_t a64_type(const gw_assembly *out) {
    return out->code->width == sizeof(double) ? A64_DOUBLES : 0;
}

static void a64_emit(gw_assembly *out, uint32_t opcode, unsigned to, unsigned a, unsigned b) {
    gw_emit_bytes(out, &(uint32_t){opcode | b << 16 | a << 5 | to}, sizeof opcode);
    out->instructions++;
}

static void a64_patch(gw_assembly *out, size_t at, uint32_t instruction) {
    if (gw_ir_ok(out->code->ir)) memcpy(out->bytes + at, &instruction, sizeof instruction);
}

/* An instruction adds 12 bits, which it may shift by 12. */
static void a64_add(gw_assembly *out, unsigned to, unsigned from, uint32_t number) {
    do {
        const uint32_t high = (uint32_t)gw_smaller(number >> 12, 0xFFF);
        a64_emit(out, A64_ADD_NUMBER | (high ? 1U << 12 | high : number) << 10, to, from, 0);
        number = high ? number - (high << 12) : 0;
        from = to;
    } while (number);
}

static void a64_set(gw_assembly *out, unsigned to, uint32_t number) {
    a64_emit(out, A64_MOVZ, to, number & 0xFFFF, 0);
    if (number >> 16) a64_emit(out, A64_MOVK_HIGH, to, number >> 16, 0);
}

/* It reaches 1 MB. */
static void a64_jump_back(gw_assembly *out, uint32_t opcode, unsigned condition, size_t to) {
    a64_emit(out, opcode, condition, (uint32_t)(to - out->length) / 4 & 0x7FFFF, 0);
}

/* An offset is below 4096 elements if it is a whole number of them, and else below 256 bytes. */
static void a64_access(gw_assembly *out, uint32_t opcode, uint32_t bytes, unsigned reg,
                       gw_location where) {
    const bool scales = where.at % bytes == 0;
    const uint32_t near = where.at % (scales ? 4096 * bytes : 256);
    unsigned base = a64_base(where.base);
    if (near != where.at) a64_add(out, A64_ADDRESS, base, where.at - near), base = A64_ADDRESS;
    a64_emit(out, opcode | (scales ? A64_SCALED | near / bytes << 10 : near << 12), reg, base, 0);
}

static void a64_access_lanes(gw_assembly *out, uint32_t direction, unsigned reg, gw_location where,
                             size_t lanes) {
    const uint32_t opcode = lanes > 1 ? A64_STUR_Q : a64_type(out) ? A64_STUR_D : A64_STUR_S;
    a64_access(out, opcode | direction, (uint32_t)(lanes * out->code->width), reg, where);
}

static void a64_load_word(gw_assembly *out, unsigned to, gw_location from) {
    a64_access(out, A64_STUR_X | A64_LOADS, sizeof(uint64_t), to, from);
}

static void a64_copy(gw_assembly *out, unsigned to, unsigned from) {
    if (to != from) a64_emit(out, A64_ORR, to, from, from);
}

static void a64_move(gw_assembly *out, uint8_t to, gw_location from, size_t lanes) {
    if (from.reg != GW_IN_MEMORY) {
        a64_copy(out, to, from.reg);
    } else if (from.repeats && lanes > 1) {
        a64_add(out, A64_ADDRESS, a64_base(from.base), from.at);
        a64_emit(out, A64_LD1R | a64_type(out) >> 12, to, A64_ADDRESS, 0);
    } else {
        a64_access_lanes(out, A64_LOADS, to, from, lanes);
    }
}

static void a64_store(gw_assembly *out, gw_location to, uint8_t from, size_t lanes) {
    a64_access_lanes(out, 0, from, to, lanes);
}

/* How dup and ins name a lane and its width. */
static unsigned a64_lane(const gw_assembly *out, size_t lane) {
    return (unsigned)((2 * lane + 1) * out->code->width);
}

static void a64_permute(gw_assembly *out, const int8_t *picks, unsigned to, unsigned from) {
    const size_t width = out->code->width;
    uint8_t indices[16];
    unsigned wanted = 0; /* a bit for each lane of `from` */
    for (size_t i = 0; i < sizeof indices; i++) {
        const int8_t pick = picks[i / width];
        wanted |= pick < 0 ? 0 : 1U << pick;
        indices[i] = (uint8_t)(pick < 0 ? i : (size_t)pick * width + i % width);
    }
    if (__builtin_popcount(wanted) == 1) {
        a64_emit(out, A64_DUP, to, from, a64_lane(out, (size_t)__builtin_ctz(wanted)));
        return;
    }
    a64_move(out, A64_SPARE, gw_place_constant(out, indices, sizeof indices),
             out->code->most_lanes);
    a64_emit(out, A64_TBL, to, from, A64_SPARE);
}

static void a64_merge(gw_assembly *out, const int8_t *picks, unsigned to, unsigned from,
                      unsigned onto) {
    const unsigned merged = to == from ? A64_SPARE : to;
    a64_copy(out, merged, onto);
    for (size_t l = 0; l < out->code->most_lanes; l++)
        if (picks[l] >= 0)
            a64_emit(out, A64_INS | (uint32_t)((size_t)picks[l] * out->code->width) << 11, merged,
                     from, a64_lane(out, l));
    a64_copy(out, to, merged);
}

/* By the mask in the spare register. */
static void a64_select(gw_assembly *out, unsigned to, unsigned if_set, unsigned if_clear) {
    if (to != if_set) a64_copy(out, to, if_clear);
    a64_emit(out, to == if_set ? A64_BIF : A64_BIT, to, to == if_set ? if_clear : if_set,
             A64_SPARE);
}

/* For each primitive, its instruction on lane 0 and on a vector; or the comparison it starts with.
 */
static const uint32_t a64_opcodes[GW_DO_EXP][2] = {
    [GW_DO_ADD] = {0x1E202800, 0x4E20D400},
    [GW_DO_SUB] = {0x1E203800, 0x4EA0D400},
    [GW_DO_MUL] = {0x1E200800, 0x6E20DC00},
    [GW_DO_DIV] = {0x1E201800, 0x6E20FC00},
    [GW_DO_NEG] = {0x1E214000, 0x6EA0F800},
    [GW_DO_ABS] = {0x1E20C000, 0x4EA0F800},
    [GW_DO_SQRT] = {0x1E21C000, 0x6EA1F800},
    [GW_DO_FMA] = {0x1F000000, 0x4E20CC00},  /* fmadd, fmla */
    [GW_DO_FMS] = {0x1F208000, 0x4E20CC00},  /* fnmsub, fmla */
    [GW_DO_FNMA] = {0x1F008000, 0x4EA0CC00}, /* fmsub, fmls */
    [GW_DO_MAX] = {A64_FCMGT | A64_COMPARE_ONE, A64_FCMGT},
    [GW_DO_MIN] = {A64_FCMGT | A64_COMPARE_ONE, A64_FCMGT},
    [GW_DO_LESS] = {A64_FCMGT | A64_COMPARE_ONE, A64_FCMGT},
    [GW_DO_LESS_EQUAL] = {A64_FCMGE | A64_COMPARE_ONE, A64_FCMGE},
    [GW_DO_EQUAL] = {A64_FCMEQ | A64_COMPARE_ONE, A64_FCMEQ},
    [GW_DO_NOT_EQUAL] = {A64_FCMEQ | A64_COMPARE_ONE, A64_FCMEQ},
    [GW_DO_WHERE] = {A64_FCMEQ_ZERO | A64_COMPARE_ONE, A64_FCMEQ_ZERO}};

/* The vector instructions add onto their result. */
static void a64_fuse(gw_assembly *out, const gw_vector_op *op, unsigned to, const gw_location *in) {
    const uint32_t opcode = a64_opcodes[op->primitive][op->lanes > 1] | a64_type(out);
    const unsigned a = in[0].reg, b = in[1].reg, c = in[2].reg;
    if (op->lanes == 1) {
        a64_emit(out, opcode | c << 10, to, a, b);
        return;
    }
    const unsigned sum = to == a || to == b ? A64_SPARE : to;
    if (op->primitive == GW_DO_FMS)
        a64_emit(out, a64_opcodes[GW_DO_NEG][1] | a64_type(out), sum, c, 0);
    else
        a64_copy(out, sum, c);
    a64_emit(out, opcode, sum, a, b);
    a64_copy(out, to, sum);
}

static void a64_compute(gw_assembly *out, const gw_vector_op *op, unsigned to,
                        const gw_location *in) {
    const uint32_t opcode = a64_opcodes[op->primitive][op->lanes > 1] | a64_type(out);
    const unsigned a = in[0].reg, b = gw_vector_operands(op) > 1 ? in[1].reg : 0;
    switch ((gw_primitive)op->primitive) {
    case GW_DO_COPY: a64_copy(out, to, a); break;
    case GW_DO_MAX: /* fmax and fmin treat NaN and the zeros otherwise */
    case GW_DO_MIN:
        a64_emit(out, opcode, A64_SPARE, op->primitive == GW_DO_MAX ? a : b,
                 op->primitive == GW_DO_MAX ? b : a);
        a64_select(out, to, a, b);
        break;
    case GW_DO_WHERE:
        a64_emit(out, opcode, A64_SPARE, a, 0);
        a64_select(out, to, in[2].reg, b);
        break;
    case GW_DO_LESS:
    case GW_DO_LESS_EQUAL:
    case GW_DO_EQUAL:
    case GW_DO_NOT_EQUAL:
        a64_emit(out, opcode, A64_SPARE, b, a);
        a64_emit(out, a64_type(out) ? A64_DOUBLE_ONES : A64_FLOAT_ONES, to, 0, 0);
        a64_emit(out, op->primitive == GW_DO_NOT_EQUAL ? A64_BIC : A64_AND, to, to, A64_SPARE);
        break;
    case GW_DO_FMA:
    case GW_DO_FMS:
    case GW_DO_FNMA: a64_fuse(out, op, to, in); break;
    default: a64_emit(out, opcode, to, a, b);
    }
}

/* What a function must preserve: d8 to d15, and x19 up to `last`. Like the rest of the way in and
 * out, these do not count among the program's instructions. */
static void a64_keep_registers(gw_assembly *out, uint32_t direction, unsigned last) {
    for (unsigned pair = 0; 11 + 2 * pair <= last; pair++, out->instructions--) {
        const unsigned first = 2 * pair + (pair < 4 ? 8 : 11);
        a64_emit(out,
                 (pair < 4 ? A64_STP_D : A64_STP_X) | direction | (2 + 2 * pair) << 15 |
                     (first + 1) << 10,
                 first, A64_SP, 0);
    }
}

/* Each argument goes to its register. */
static void a64_enter(gw_assembly *out, unsigned last_kept, const unsigned *arguments, unsigned n) {
    static const uint32_t prologue[] = {0xA9B67BFD,  /* stp x29, x30, [sp, -160]! */
                                        0x910003FD}; /* mov x29, sp */
    gw_emit_bytes(out, prologue, sizeof prologue);
    a64_keep_registers(out, 0, last_kept);
    for (unsigned k = 0; k < n; k++, out->instructions--) a64_add(out, arguments[k], k, 0);
}

static void a64_leave(gw_assembly *out, unsigned last_kept) {
    static const uint32_t epilogue[] = {0xA8CA7BFD,  /* ldp x29, x30, [sp], 160 */
                                        0xD65F03C0}; /* ret */
    a64_keep_registers(out, A64_LOADS, last_kept);
    gw_emit_bytes(out, epilogue, sizeof epilogue);
}

static void a64_call_address(gw_assembly *out, gw_code *function) {
    a64_load_word(out, A64_ADDRESS, gw_place_constant(out, &function, sizeof function));
    a64_emit(out, A64_BLR, 0, A64_ADDRESS, 0);
}

/* The call's index is in w1. */
static void a64_call_general(gw_assembly *out) {
    a64_add(out, 0, A64_PROGRAM, 0);
    a64_add(out, 2, a64_base(GW_BASE_IN), 0);
    a64_call_address(out, (gw_code *)gw_run_scalar_call);
}

/* A conditional jump does not reach far, so long code repeats the way out after a failure. */
static void a64_need_way_out(gw_assembly *out) {
    if (out->failed_at && out->length - out->failed_at < 1 << 19) return;
    const size_t jump = out->length;
    a64_emit(out, A64_B, 0, 0, 0);
    out->failed_at = out->length;
    a64_call_general(out);
    out->exit_at = out->length;
    a64_leave(out, A64_PROGRAM);
    a64_patch(out, jump, A64_B | (uint32_t)(out->length - jump) / 4);
}

static void a64_check(gw_assembly *out, const gw_vector_op *op, const gw_location *in) {
    const unsigned holds = op->primitive == GW_DO_LESS ? A64_IF_LESS : A64_IF_LESS_EQUAL;
    const bool held = out->code->plan->scalars.calls[op->at].operation.constant != 0;
    a64_need_way_out(out);
    a64_set(out, 1, op->at);
    a64_emit(out, A64_FCMP | a64_type(out), 0, in[0].reg, in[1].reg);
    a64_jump_back(out, A64_B_IF, holds ^ held, out->failed_at);
}

static void a64_apply(gw_assembly *out, const gw_vector_op *op, uint8_t to, const gw_location *in) {
    if (op->kind == GW_VECTOR_COMPUTE)
        a64_compute(out, op, to, in);
    else if (op->kind == GW_VECTOR_CHECK)
        a64_check(out, op, in);
    else if (op->kind == GW_VECTOR_PERMUTE)
        a64_permute(out, out->code->picks[op->at].from, to, in[0].reg);
    else
        a64_merge(out, out->code->picks[op->at].from, to, in[0].reg, in[1].reg);
}

/* A function of vectors works on the whole register, so a lone number is repeated. */
static void a64_call_function(gw_assembly *out, const gw_vector_op *op) {
    const gw_kernels *kernels = out->code->plan->kernels;
    gw_code *const on_scalar = op->lanes == 1 ? kernels->on_scalar[op->primitive] : NULL;
    for (unsigned k = 0; op->lanes == 1 && !on_scalar && k < gw_vector_operands(op); k++)
        a64_emit(out, A64_DUP, k, k, a64_lane(out, 0));
    a64_call_address(out, on_scalar ? on_scalar : kernels->on_vector[op->primitive]);
}

static void a64_call_custom(gw_assembly *out, const gw_custom_op *op, gw_location operands) {
    a64_add(out, 0, a64_base(operands.base), operands.at);
    a64_load_word(out, 1, gw_place_constant(out, &op->data, sizeof op->data));
    a64_call_address(out, (gw_code *)op->scalar);
}

static void a64_call_routine(gw_assembly *out, uint32_t index) {
    a64_need_way_out(out);
    a64_set(out, 1, index);
    a64_call_general(out);
    a64_jump_back(out, A64_CBNZ, 0, out->exit_at);
}

static void a64_begin(gw_assembly *out) {
    const unsigned arguments[] = {a64_base(GW_BASE_IN), a64_base(GW_BASE_OUT),
                                  a64_base(GW_BASE_MEMORY), A64_PROGRAM};
    a64_enter(out, A64_PROGRAM, arguments, GW_LENGTH(arguments));
    gw_emit_bytes(out, &(uint32_t){A64_ADRP}, sizeof(uint32_t));
    out->body_at = out->length;
}

/* adrp counts pages of 4 KB from its own, which is the code's first. */
static void a64_end(gw_assembly *out, size_t constants_before) {
    const uint32_t pages = -(uint32_t)(constants_before / 4096);
    a64_patch(out, out->body_at - sizeof(uint32_t),
              A64_ADRP | (pages & 3) << 29 | (pages >> 2 & 0x7FFFF) << 5 |
                  a64_base(GW_BASE_CONSTANTS));
    gw_emit_bytes(out, &(uint32_t){A64_MOVZ}, sizeof(uint32_t)); /* returns GW_OK */
    a64_leave(out, A64_PROGRAM);
}

#define A64_IN_FRAME(member) gw_in_memory(GW_BASE_MEMORY, offsetof(gw_pass_frame, member))

static gw_location a64_of_array(gw_location of_first, unsigned k) {
    of_first.at += k * (uint32_t)sizeof((gw_pass_frame *)0)->arrays[0];
    return of_first;
}

static void a64_begin_pass(gw_assembly *out, size_t n_arrays) {
    const unsigned arguments[] = {a64_base(GW_BASE_MEMORY), a64_base(GW_BASE_SCRATCH),
                                  a64_base(GW_BASE_CONSTANTS)};
    a64_enter(out, a64_step(GW_PASS_ARRAYS - 1), arguments, GW_LENGTH(arguments));
    for (unsigned k = 0; k < n_arrays; k++) {
        a64_load_word(out, k, a64_of_array(A64_IN_FRAME(arrays[0].at), k));
        a64_load_word(out, a64_step(k), a64_of_array(A64_IN_FRAME(arrays[0].step), k));
    }
    a64_load_word(out, A64_ROWS_LEFT, A64_IN_FRAME(rows));
    a64_load_word(out, A64_VECTORS_LEFT, A64_IN_FRAME(vectors));
    out->body_at = out->length;
}

static void a64_count_down(gw_assembly *out, unsigned counter, size_t again_at) {
    a64_emit(out, A64_DECREMENT, counter, counter, 0);
    a64_jump_back(out, A64_B_IF, A64_IF_NOT_ZERO, again_at);
}

static void a64_end_pass(gw_assembly *out, size_t n_arrays) {
    for (unsigned k = 0; k < n_arrays; k++) a64_emit(out, A64_ADD, k, k, a64_step(k));
    a64_count_down(out, A64_VECTORS_LEFT, out->body_at);
    for (unsigned k = 0; k < n_arrays; k++) {
        a64_load_word(out, A64_ADDRESS, a64_of_array(A64_IN_FRAME(arrays[0].skip), k));
        a64_emit(out, A64_ADD, k, k, A64_ADDRESS);
    }
    a64_count_down(out, A64_ROWS_LEFT, out->body_at - sizeof(uint32_t));
    a64_leave(out, a64_step(GW_PASS_ARRAYS - 1));
}

const gw_emitter gw_aarch64_emitter = {.registers = A64_SPARE,
                                       .begin = a64_begin,
                                       .end = a64_end,
                                       .move = a64_move,
                                       .store = a64_store,
                                       .apply = a64_apply,
                                       .call_function = a64_call_function,
                                       .call_custom = a64_call_custom,
                                       .call_routine = a64_call_routine,
                                       .begin_pass = a64_begin_pass,
                                       .end_pass = a64_end_pass};

#endif
