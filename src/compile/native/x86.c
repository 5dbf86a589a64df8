/* The back end for x86-64 with AVX2 or AVX-512, under the System V calling convention. The last two
 * vector registers and k1 are its own. */
#include <string.h>

#include "compile/native/x86_encode.h"

enum {
    X86_LOAD = 0x10,
    X86_STORE = 0x11,
    X86_MOVE = 0x28,
    X86_ORDER = 0x2E, /* compares quietly, into the flags */
    X86_SQRT = 0x51,
    X86_AND = 0x54,
    X86_XOR = 0x57,
    X86_ADD = 0x58,
    X86_MUL = 0x59,
    X86_SUB = 0x5C,
    X86_MIN = 0x5D,
    X86_DIV = 0x5E,
    X86_MAX = 0x5F,
    X86_COMPARE = 0xC2,
    /* Map 0F38. The forms 213 and 231 of a fused multiply-add lie 0x10 and 0x20 above 132. */
    X86_PERMUTE_128 = 0x0C,
    X86_PERMUTE = 0x16,
    X86_BROADCAST = 0x18,
    X86_BLEND_BY_MASK = 0x65,
    X86_PERMUTE_TWO = 0x77,
    X86_FMA_132 = 0x98,
    X86_FMS_132 = 0x9A,
    X86_FNMA_132 = 0x9C,
    /* Map 0F3A */
    X86_PERMUTE_HALVES = 0x06,
    X86_BLEND = 0x0C,
    X86_PERMUTE_QUARTERS = 0x23,
    X86_BLEND_BY_SIGN = 0x4A
};

enum { X86_EQUAL = 0, X86_LESS = 1, X86_LESS_EQUAL = 2, X86_NOT_EQUAL = 4, X86_K1 = 1 };

static bool has_avx512(const gw_assembly *out) {
    return out->code->plan->kernels->isa == GW_ISA_AVX512;
}
static bool has_doubles(const gw_assembly *out) { return out->code->width == sizeof(double); }
static uint8_t spare_register(const gw_assembly *out) { return has_avx512(out) ? 31 : 15; }
static gw_location in_register(uint8_t reg) { return (gw_location){.reg = reg}; }
static size_t register_bytes(const gw_assembly *out, size_t lanes) {
    return gw_larger(16, lanes * out->code->width);
}
static void emit_byte(gw_assembly *out, unsigned byte) {
    gw_emit_bytes(out, &(uint8_t){(uint8_t)byte}, 1);
}

/* The packed form, or the scalar form for one lane. */
static gw_x86_instruction arithmetic(const gw_assembly *out, uint8_t opcode, size_t lanes,
                                     uint8_t reg, uint8_t source, gw_location last) {
    const bool wide = has_doubles(out),
               broadcasts = last.reg == GW_IN_MEMORY && last.repeats && lanes > 1;
    const gw_x86_prefix prefix = lanes == 1 ? (wide ? GW_X86_F2 : GW_X86_F3)
                                 : wide     ? GW_X86_66
                                            : GW_X86_PLAIN;
    return (gw_x86_instruction){prefix,
                                GW_X86_0F,
                                opcode,
                                wide,
                                .broadcasts = broadcasts,
                                .bytes = register_bytes(out, lanes),
                                .reads = (broadcasts ? 1 : lanes) * out->code->width,
                                .reg = reg,
                                .source = source,
                                .last = last};
}

static void emit_arithmetic(gw_assembly *out, uint8_t opcode, size_t lanes, uint8_t reg,
                            uint8_t source, gw_location last) {
    const gw_x86_instruction instruction = arithmetic(out, opcode, lanes, reg, source, last);
    gw_x86_encode(out, &instruction);
}

static gw_x86_instruction in_map(gw_x86_map map, gw_x86_instruction instruction) {
    instruction.prefix = GW_X86_66;
    instruction.map = map;
    return instruction;
}

static size_t packed_lanes(const gw_assembly *out, size_t lanes) {
    return register_bytes(out, lanes) / out->code->width;
}

static void emit_broadcast(gw_assembly *out, uint8_t to, gw_location from, size_t lanes) {
    /* Doubles have no 16-byte form. */
    gw_x86_instruction broadcast =
        in_map(GW_X86_0F38,
               arithmetic(out, X86_BROADCAST + has_doubles(out), gw_larger(lanes, 4), to, 0, from));
    broadcast.broadcasts = false;
    gw_x86_encode(out, &broadcast);
}

static void x86_move(gw_assembly *out, uint8_t to, gw_location from, size_t lanes) {
    if (from.reg != GW_IN_MEMORY) {
        if (from.reg != to)
            emit_arithmetic(out, X86_MOVE, packed_lanes(out, lanes), to, 0, in_register(from.reg));
    } else if (from.repeats && lanes > 1) {
        emit_broadcast(out, to, from, lanes);
    } else {
        emit_arithmetic(out, X86_LOAD, lanes, to, 0, from);
    }
}

static void x86_store(gw_assembly *out, gw_location to, uint8_t from, size_t lanes) {
    emit_arithmetic(out, X86_STORE, lanes, from, 0, to);
}

static uint8_t into_register(gw_assembly *out, gw_location from, size_t lanes) {
    if (from.reg != GW_IN_MEMORY) return from.reg;
    x86_move(out, spare_register(out), from, lanes);
    return spare_register(out);
}

/* Only AVX-512 repeats a number as part of another instruction. */
static gw_location as_last_operand(gw_assembly *out, gw_location from, size_t lanes) {
    return from.repeats && lanes > 1 && !has_avx512(out)
               ? in_register(into_register(out, from, lanes))
               : from;
}

/* A register's worth of one number, with its bits inverted on request. */
static gw_location filled_constant(gw_assembly *out, double number, bool inverted, size_t lanes) {
    gw_one_element element;
    gw_set_element(out->code->ir->type, &element, 0, number);
    uint8_t bytes[GW_ALIGNMENT];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = ((const uint8_t *)&element)[i & (out->code->width - 1)] ^ (inverted ? 0xFF : 0);
    return gw_place_constant(out, bytes, register_bytes(out, lanes));
}

static void emit_binary(gw_assembly *out, uint8_t opcode, size_t lanes, uint8_t to, gw_location a,
                        gw_location b) {
    const bool swap = a.reg == GW_IN_MEMORY && (opcode == X86_ADD || opcode == X86_MUL);
    const uint8_t first = into_register(out, swap ? b : a, lanes);
    emit_arithmetic(out, opcode, lanes, to, first, as_last_operand(out, swap ? a : b, lanes));
}

/* The instruction overwrites one of its operands, and its form says which. */
static void emit_fused(gw_assembly *out, uint8_t form_132, size_t lanes, uint8_t to,
                       const gw_location *operands) {
    gw_location in[3] = {operands[0], operands[1], operands[2]};
    size_t own = 0;
    while (own < 3 && in[own].reg != to) own++;
    if (own == 3) {
        own = in[0].reg == GW_IN_MEMORY ? 0 : in[1].reg == GW_IN_MEMORY ? 1 : 2;
        x86_move(out, to, in[own], lanes);
    }
    gw_location source = own == 2 ? in[0] : in[1 - own], last = own == 2 ? in[1] : in[2];
    unsigned opcode = form_132 + (own == 2 ? 0x20U : 0x10U);
    if (source.reg == GW_IN_MEMORY) {
        const gw_location memory = source;
        source = last, last = memory;
        if (own != 2) opcode = form_132;
    }
    gw_x86_instruction fused =
        in_map(GW_X86_0F38, arithmetic(out, (uint8_t)(opcode + (lanes == 1)), lanes, to, source.reg,
                                       as_last_operand(out, last, lanes)));
    fused.vex_wide = fused.wide;
    gw_x86_encode(out, &fused);
}

/* Into k1 with AVX-512, and otherwise as a mask in the register `to`. */
static void emit_test(gw_assembly *out, unsigned predicate, size_t lanes, uint8_t to, uint8_t a,
                      gw_location b) {
    gw_x86_instruction test = arithmetic(out, X86_COMPARE, lanes, has_avx512(out) ? X86_K1 : to, a,
                                         as_last_operand(out, b, lanes));
    test.evex_only = has_avx512(out);
    gw_x86_encode(out, &test);
    emit_byte(out, predicate);
}

static void emit_comparison(gw_assembly *out, unsigned predicate, size_t lanes, uint8_t to,
                            const gw_location *in) {
    emit_test(out, predicate, lanes, to, into_register(out, in[0], lanes), in[1]);
    const bool masks = has_avx512(out);
    gw_x86_instruction ones = arithmetic(out, masks ? X86_LOAD : X86_AND, packed_lanes(out, lanes),
                                         to, masks ? 0 : to, filled_constant(out, 1, false, lanes));
    ones.masked = ones.zeroing = masks;
    gw_x86_encode(out, &ones);
}

static void emit_where(gw_assembly *out, size_t lanes, uint8_t to, const gw_location *in) {
    const uint8_t spare = spare_register(out);
    emit_test(out, X86_NOT_EQUAL, lanes, spare, into_register(out, in[0], lanes),
              filled_constant(out, 0, false, lanes));
    uint8_t branches[2];
    for (size_t k = 0; k < 2; k++) {
        branches[k] = in[1 + k].reg;
        if (branches[k] != GW_IN_MEMORY) continue;
        branches[k] = has_avx512(out) ? spare : spare - 1;
        x86_move(out, branches[k], in[1 + k], lanes);
    }
    const bool masks = has_avx512(out);
    gw_x86_instruction blend =
        in_map(masks ? GW_X86_0F38 : GW_X86_0F3A,
               arithmetic(out, masks ? X86_BLEND_BY_MASK : X86_BLEND_BY_SIGN + has_doubles(out),
                          packed_lanes(out, lanes), to, branches[1], in_register(branches[0])));
    blend.masked = masks;
    gw_x86_encode(out, &blend);
    if (!masks) emit_byte(out, (unsigned)spare << 4);
}

/* Works on 32-bit pieces, so that one set of instructions serves both types. */
static void emit_shuffle(gw_assembly *out, const gw_vector_op *op, uint8_t to,
                         const gw_location *in) {
    const size_t bytes = op->lanes * out->code->width, pieces = bytes / 4,
                 per_lane = out->code->width / 4;
    const bool merges = op->kind == GW_VECTOR_MERGE, at_once = merges && has_avx512(out);
    uint32_t indices[GW_MOST_LANES];
    unsigned taken = 0;
    for (size_t i = 0; i < pieces; i++) {
        const int8_t pick = out->code->picks[op->at].from[i / per_lane];
        const int8_t kept = out->code->picks[op->at].kept[i / per_lane];
        taken |= (unsigned)(pick >= 0) << i;
        indices[i] =
            (uint32_t)(pick < 0 ? (kept < 0 ? i : (size_t)kept * per_lane + i % per_lane)
                                : (size_t)pick * per_lane + i % per_lane + (at_once ? pieces : 0));
    }
    const uint8_t spare = spare_register(out), second = spare - 1;
    uint8_t regs[2] = {in[0].reg, in[1].reg};
    for (size_t k = 0; k <= merges; k++)
        if (regs[k] == GW_IN_MEMORY) x86_move(out, regs[k] = second, in[k], op->lanes);
    x86_move(out, spare, gw_place_constant(out, indices, bytes), op->lanes);
    gw_x86_instruction shuffle = {GW_X86_66, GW_X86_0F38, .bytes = bytes, .reads = bytes,
                                  .reg = merges ? spare : to};
    if (at_once)
        shuffle.opcode = X86_PERMUTE_TWO, shuffle.evex_only = true, shuffle.source = regs[1],
        shuffle.last = in_register(regs[0]);
    else if (bytes == 16)
        shuffle.opcode = X86_PERMUTE_128, shuffle.source = regs[0],
        shuffle.last = in_register(spare);
    else
        shuffle.opcode = X86_PERMUTE, shuffle.source = spare, shuffle.last = in_register(regs[0]);
    gw_x86_encode(out, &shuffle);
    if (at_once) {
        x86_move(out, to, in_register(spare), op->lanes);
    } else if (merges) {
        gw_x86_encode(out, &(gw_x86_instruction){GW_X86_66, GW_X86_0F3A, X86_BLEND, .bytes = bytes,
                                                 .reads = bytes, .reg = to, .source = regs[1],
                                                 .last = in_register(spare)});
        emit_byte(out, taken);
    }
}

/* a < b is "b is above a", which NaN never is. */
static void emit_check(gw_assembly *out, const gw_vector_op *op, const gw_location *in) {
    gw_x86_instruction order =
        arithmetic(out, X86_ORDER, 1, into_register(out, in[1], 1), 0, in[0]);
    order.prefix = has_doubles(out) ? GW_X86_66 : GW_X86_PLAIN;
    gw_x86_with_word(out, "\xBE", op->at); /* mov esi */
    gw_x86_encode(out, &order);
    const unsigned holds = op->primitive == GW_DO_LESS ? X86_IF_ABOVE : X86_IF_NOT_BELOW;
    gw_x86_jump(out, holds ^ (out->code->plan->scalars.calls[op->at].operation.constant != 0),
                out->failed_at);
}

static void x86_apply(gw_assembly *out, const gw_vector_op *op, uint8_t to, const gw_location *in) {
    static const uint8_t codes[GW_PRIMITIVE_COUNT] = {[GW_DO_ADD] = X86_ADD,
                                                      [GW_DO_SUB] = X86_SUB,
                                                      [GW_DO_MUL] = X86_MUL,
                                                      [GW_DO_DIV] = X86_DIV,
                                                      [GW_DO_MAX] = X86_MAX,
                                                      [GW_DO_MIN] = X86_MIN,
                                                      [GW_DO_NEG] = X86_XOR,
                                                      [GW_DO_ABS] = X86_AND,
                                                      [GW_DO_FMA] = X86_FMA_132,
                                                      [GW_DO_FMS] = X86_FMS_132,
                                                      [GW_DO_FNMA] = X86_FNMA_132,
                                                      [GW_DO_LESS] = X86_LESS,
                                                      [GW_DO_LESS_EQUAL] = X86_LESS_EQUAL,
                                                      [GW_DO_EQUAL] = X86_EQUAL,
                                                      [GW_DO_NOT_EQUAL] = X86_NOT_EQUAL};
    const size_t lanes = op->lanes;
    const uint8_t code = codes[op->primitive];
    if (op->kind != GW_VECTOR_COMPUTE) {
        if (op->kind == GW_VECTOR_CHECK)
            emit_check(out, op, in);
        else
            emit_shuffle(out, op, to, in);
        return;
    }
    switch ((gw_primitive)op->primitive) {
    case GW_DO_COPY: x86_move(out, to, in[0], lanes); break;
    case GW_DO_NEG:
    case GW_DO_ABS: {
        const uint8_t from = into_register(out, in[0], lanes);
        emit_arithmetic(out, code, packed_lanes(out, lanes), to, from,
                        filled_constant(out, -0.0, op->primitive == GW_DO_ABS, lanes));
        break;
    }
    case GW_DO_SQRT: {
        const uint8_t from = into_register(out, in[0], lanes);
        emit_arithmetic(out, X86_SQRT, lanes, to, lanes == 1 ? from : 0, in_register(from));
        break;
    }
    case GW_DO_LESS:
    case GW_DO_LESS_EQUAL:
    case GW_DO_EQUAL:
    case GW_DO_NOT_EQUAL: emit_comparison(out, code, lanes, to, in); break;
    case GW_DO_WHERE: emit_where(out, lanes, to, in); break;
    case GW_DO_FMA:
    case GW_DO_FMS:
    case GW_DO_FNMA: emit_fused(out, code, lanes, to, in); break;
    default: emit_binary(out, code, lanes, to, in[0], in[1]);
    }
}

static const uint8_t x86_vzeroupper[] = {0xC5, 0xF8, 0x77};

/* The arguments come in System V's registers. Microsoft's convention wants others, and 32 bytes of
 * stack. No callee takes both floats and integers, so the floats stay where they are. */
static void emit_call(gw_assembly *out, gw_code *function) {
    /* mov r8, rdx; mov rdx, rsi; mov rcx, rdi; sub rsp, 32 */
    if (GW_CALLS_AS_WIN64)
        gw_emit_bytes(out, "\x49\x89\xD0\x48\x89\xF2\x48\x89\xF9\x48\x83\xEC\x20", 13);
    /* call [rbp + ...] */
    gw_x86_with_word(out, "\xFF\x95", gw_vector_constant(out->code, &function, sizeof function));
    if (GW_CALLS_AS_WIN64) gw_emit_bytes(out, "\x48\x83\xC4\x20", 4); /* add rsp, 32 */
}

/* libm and users' code may use SSE, which is slow while upper halves are in use. */
static void emit_plain_call(gw_assembly *out, gw_code *function) {
    gw_emit_bytes(out, x86_vzeroupper, sizeof x86_vzeroupper);
    emit_call(out, function);
}

/* A function of vectors works on the whole register, so the lanes in use are repeated. */
static void fill_register(gw_assembly *out, uint8_t reg, size_t lanes) {
    const size_t bytes = out->code->most_lanes * out->code->width;
    if (lanes == 1) emit_broadcast(out, reg, in_register(reg), out->code->most_lanes);
    if (lanes == 1 || lanes == out->code->most_lanes) return;
    const uint8_t opcode = has_avx512(out) ? X86_PERMUTE_QUARTERS : X86_PERMUTE_HALVES;
    gw_x86_encode(out, &(gw_x86_instruction){GW_X86_66, GW_X86_0F3A, opcode, .bytes = bytes,
                                             .reads = bytes, .reg = reg, .source = reg,
                                             .last = in_register(reg)});
    emit_byte(out, lanes * out->code->width == 16 ? 0 : 0x44);
}

static void x86_call_function(gw_assembly *out, const gw_vector_op *op) {
    const gw_kernels *kernels = out->code->plan->kernels;
    if (op->lanes == 1 && kernels->on_scalar[op->primitive]) {
        emit_plain_call(out, kernels->on_scalar[op->primitive]);
        return;
    }
    const gw_location spare = gw_in_memory(GW_BASE_MEMORY, out->spare_at);
    for (size_t k = 0; k < gw_vector_operands(op); k++) {
        gw_location to = spare;
        to.at += (uint32_t)(k * kernels->lanes * out->code->width);
        fill_register(out, (uint8_t)k, op->lanes);
        if (GW_VECTORS_BY_ADDRESS) x86_store(out, to, (uint8_t)k, kernels->lanes);
    }
    if (GW_VECTORS_BY_ADDRESS)
        gw_x86_with_word(out, "\x48\x8D\xBB", spare.at); /* lea rdi, [rbx + ...] */
    emit_call(out, kernels->on_vector[op->primitive]);
    if (GW_VECTORS_BY_ADDRESS) x86_move(out, 0, spare, kernels->lanes);
}

/* The call's index is in esi. */
static void emit_general_call(gw_assembly *out) {
    gw_emit_bytes(out, "\x48\x8B\x3C\x24\x4C\x89\xF2", 7); /* mov rdi, [rsp]; mov rdx, r14 */
    emit_plain_call(out, (gw_code *)gw_run_scalar_call);
}

static void x86_call_custom(gw_assembly *out, const gw_custom_op *op, gw_location operands) {
    /* lea rdi, [r14 + ...] or [rbx + ...]; mov rsi, [rbp + ...] */
    gw_x86_with_word(out, operands.base == GW_BASE_IN ? "\x49\x8D\xBE" : "\x48\x8D\xBB",
                     operands.at);
    gw_x86_with_word(out, "\x48\x8B\xB5",
                     gw_vector_constant(out->code, &op->data, sizeof op->data));
    emit_plain_call(out, (gw_code *)op->scalar);
}

static void x86_call_routine(gw_assembly *out, uint32_t index) {
    gw_x86_with_word(out, "\xBE", index); /* mov esi */
    emit_general_call(out);
    gw_emit_bytes(out, "\x85\xC0", 2); /* test eax, eax */
    gw_x86_jump(out, X86_IF_NOT_ZERO, out->exit_at);
}

/* clang-format off */
static const uint8_t x86_prologue[] = {
    0xF3, 0x0F, 0x1E, 0xFA,                   /* endbr64 */
    0x53, 0x55, 0x41, 0x56, 0x41, 0x57, 0x51, /* push rbx, rbp, r14, r15; and rcx, the program */
    0x49, 0x89, 0xFE,                         /* mov r14, rdi */
    0x49, 0x89, 0xF7,                         /* mov r15, rsi */
    0x48, 0x89, 0xD3,                         /* mov rbx, rdx */
    0x48, 0x8D, 0x2D, 0, 0, 0, 0};            /* lea rbp, [rip + the constants] */
static const uint8_t x86_epilogue[] = {
    0x59, 0x41, 0x5F, 0x41, 0x5E, 0x5D, 0x5B, /* pop them */
    0xC3};
/* clang-format on */

/* The way out after a failure comes before the body, so that jumps to it know their length. */
static void x86_begin(gw_assembly *out) {
    gw_emit_bytes(out, x86_prologue, sizeof x86_prologue);
    if (out->code->plan->scalars.n_calls == 0) return;
    gw_emit_bytes(out, "\xEB\x00", 2); /* jmp to the body */
    out->failed_at = out->length;
    emit_general_call(out);
    out->exit_at = out->length;
    gw_emit_bytes(out, x86_epilogue, sizeof x86_epilogue);
    if (gw_ir_ok(out->code->ir))
        out->bytes[out->failed_at - 1] = (uint8_t)(out->length - out->failed_at);
}

static void x86_end(gw_assembly *out, size_t constants_before) {
    gw_emit_bytes(out, x86_vzeroupper, sizeof x86_vzeroupper);
    gw_emit_bytes(out, "\x31\xC0", 2); /* xor eax, eax */
    gw_emit_bytes(out, x86_epilogue, sizeof x86_epilogue);
    const int32_t distance = -(int32_t)(constants_before + sizeof x86_prologue);
    if (out->length > sizeof x86_prologue)
        memcpy(out->bytes + sizeof x86_prologue - sizeof distance, &distance, sizeof distance);
}

#define X86_EMITTER                                                                                \
    .reads_memory = true, .begin = x86_begin, .end = x86_end, .move = x86_move,                    \
    .store = x86_store, .apply = x86_apply, .call_function = x86_call_function,                    \
    .call_custom = x86_call_custom, .call_routine = x86_call_routine,                              \
    .begin_pass = gw_x86_begin_pass, .end_pass = gw_x86_end_pass

const gw_emitter gw_avx2_emitter = {.registers = 14, X86_EMITTER};
const gw_emitter gw_avx512_emitter = {.registers = 30, .shuffles_two = true, X86_EMITTER};
