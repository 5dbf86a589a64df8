#include "compile/native/x86_encode.h"

#include <string.h>

/* r14, r15, rbx and rbp, which calls preserve. A pass makes no calls, so its arrays take all that
 * are left but r12, its counter. None needs a SIB byte. */
const uint8_t gw_x86_bases[GW_BASE_ARRAY + GW_PASS_ARRAYS] = {[GW_BASE_IN] = 14,
                                                              [GW_BASE_OUT] = 15,
                                                              [GW_BASE_MEMORY] = 3,
                                                              [GW_BASE_CONSTANTS] = 5,
                                                              [GW_BASE_SCRATCH] = 15,
                                                              [GW_BASE_ARRAY] = 0,
                                                              1,
                                                              2,
                                                              6,
                                                              7,
                                                              8,
                                                              9,
                                                              10,
                                                              11,
                                                              13,
                                                              14};

enum { LONGEST_INSTRUCTION = 16 };

/* Register numbers are stored inverted. */
static unsigned inverted_bit(unsigned reg, unsigned bit, unsigned place) {
    return (~reg >> bit & 1) << place;
}

void gw_x86_encode(gw_assembly *out, const gw_x86_instruction *instruction) {
    const gw_x86_instruction in = *instruction;
    if (!GW_IR_ROOM(out->code->ir, out->bytes, out->length + LONGEST_INSTRUCTION, out->capacity))
        return;
    uint8_t *const start = out->bytes + out->length, *at = start;
    const bool memory = in.last.reg == GW_IN_MEMORY;
    const unsigned last = memory ? gw_x86_bases[in.last.base] : in.last.reg;
    const bool scales = memory && in.last.at % in.reads == 0 && in.last.at / in.reads < 128;
    /* EVEX is also taken where its scaled displacement makes it the shorter. */
    const bool evex =
        in.evex_only || in.masked || in.broadcasts || in.bytes == 64 ||
        (in.reg | in.source | last) >= 16 ||
        (scales && in.last.at >= 128 && out->code->plan->kernels->isa == GW_ISA_AVX512);
    const unsigned high_bits =
        inverted_bit(in.reg, 3, 7) | inverted_bit(last, 4, 6) | inverted_bit(last, 3, 5);
    const unsigned source_bits = (~(unsigned)in.source & 15) << 3 | in.prefix;
    if (evex) {
        *at++ = 0x62;
        *at++ = (uint8_t)(high_bits | inverted_bit(in.reg, 4, 4) | in.map);
        *at++ = (uint8_t)((unsigned)in.wide << 7 | source_bits | 4);
        *at++ = (uint8_t)((unsigned)in.zeroing << 7 | in.bytes / 32 << 5 |
                          (unsigned)in.broadcasts << 4 | inverted_bit(in.source, 4, 3) | in.masked);
    } else if (last < 8 && in.map == GW_X86_0F && !in.vex_wide) {
        *at++ = 0xC5;
        *at++ = (uint8_t)((high_bits & 0x80) | source_bits | in.bytes / 32 << 2);
    } else {
        *at++ = 0xC4;
        *at++ = (uint8_t)(high_bits | in.map);
        *at++ = (uint8_t)((unsigned)in.vex_wide << 7 | source_bits | in.bytes / 32 << 2);
    }
    *at++ = in.opcode;
    const bool short_form = evex ? scales : in.last.at < 128;
    *at++ = (uint8_t)((!memory      ? 0xC0U
                       : short_form ? 0x40U
                                    : 0x80U) |
                      (in.reg & 7U) << 3 | (last & 7));
    if (memory && short_form) *at++ = (uint8_t)(evex ? in.last.at / in.reads : in.last.at);
    for (unsigned shift = 0; memory && !short_form && shift < 32; shift += 8)
        *at++ = (uint8_t)(in.last.at >> shift);
    out->length += (size_t)(at - start);
    out->instructions++;
}

void gw_x86_with_word(gw_assembly *out, const char *opcode, size_t word) {
    gw_emit_bytes(out, opcode, strlen(opcode));
    gw_emit_bytes(out, &(uint32_t){(uint32_t)word}, sizeof(uint32_t));
    out->instructions++;
}

void gw_x86_jump(gw_assembly *out, unsigned condition, size_t to) {
    gw_x86_with_word(out, (const char[]){0x0F, (char)condition, 0}, to - (out->length + 6));
}
