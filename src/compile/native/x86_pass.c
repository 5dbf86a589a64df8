/* The two loops around a pass on x86-64: over a row's vectors, counted in r12, and over the rows.
 */
#include <stddef.h>

#include "compile/native/x86_encode.h"

enum { X86_ADD_WORD = 0x03, X86_LOAD_WORD = 0x8B, X86_R12 = 12, X86_LOAD_WORD_BYTES = 7 };

/* opcode reg, [rbx + offset], on 64 bits */
static void emit_on_frame(gw_assembly *out, unsigned opcode, unsigned reg, size_t offset) {
    const char bytes[] = {(char)(0x48 | reg >> 3 << 2), (char)opcode, (char)(0x83 | (reg & 7) << 3),
                          0};
    gw_x86_with_word(out, bytes, offset);
}

static void emit_on_arrays(gw_assembly *out, unsigned opcode, size_t n_arrays,
                           size_t first_offset) {
    for (size_t k = 0; k < n_arrays; k++)
        emit_on_frame(out, opcode, gw_x86_bases[GW_BASE_ARRAY + k],
                      first_offset + k * sizeof((gw_pass_frame *)0)->arrays[0]);
}

void gw_x86_begin_pass(gw_assembly *out, size_t n_arrays) {
    /* clang-format off */
    static const uint8_t prologue[] = {
        0xF3, 0x0F, 0x1E, 0xFA,                                     /* endbr64 */
        0x53, 0x55, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57, /* push rbx, rbp, r12 to r15 */
        0x48, 0x89, 0xFB,                                           /* mov rbx, rdi */
        0x49, 0x89, 0xF7,                                           /* mov r15, rsi */
        0x48, 0x89, 0xD5};                                          /* mov rbp, rdx */
    /* clang-format on */
    gw_emit_bytes(out, prologue, sizeof prologue);
    emit_on_arrays(out, X86_LOAD_WORD, n_arrays, offsetof(gw_pass_frame, arrays[0].at));
    emit_on_frame(out, X86_LOAD_WORD, X86_R12, offsetof(gw_pass_frame, vectors));
    out->body_at = out->length;
}

void gw_x86_end_pass(gw_assembly *out, size_t n_arrays) {
    /* clang-format off */
    static const uint8_t epilogue[] = {
        0xC5, 0xF8, 0x77,                                           /* vzeroupper */
        0x41, 0x5F, 0x41, 0x5E, 0x41, 0x5D, 0x41, 0x5C, 0x5D, 0x5B, /* pop them */
        0xC3};
    /* clang-format on */
    emit_on_arrays(out, X86_ADD_WORD, n_arrays, offsetof(gw_pass_frame, arrays[0].step));
    gw_emit_bytes(out, "\x49\xFF\xCC", 3); /* dec r12 */
    gw_x86_jump(out, X86_IF_NOT_ZERO, out->body_at);
    emit_on_arrays(out, X86_ADD_WORD, n_arrays, offsetof(gw_pass_frame, arrays[0].skip));
    gw_x86_with_word(out, "\x48\xFF\x8B", offsetof(gw_pass_frame, rows)); /* dec [rbx + ...] */
    gw_x86_jump(out, X86_IF_NOT_ZERO, out->body_at - X86_LOAD_WORD_BYTES);
    gw_emit_bytes(out, epilogue, sizeof epilogue);
}
