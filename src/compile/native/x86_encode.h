/* The VEX and EVEX encodings of x86-64 vector instructions. */
#ifndef GW_COMPILE_NATIVE_X86_ENCODE_H
#define GW_COMPILE_NATIVE_X86_ENCODE_H

#include "compile/native/emitter.h"

typedef enum { GW_X86_PLAIN, GW_X86_66, GW_X86_F3, GW_X86_F2 } gw_x86_prefix;
typedef enum { GW_X86_0F = 1, GW_X86_0F38, GW_X86_0F3A } gw_x86_map;

/* `opcode reg, source, last`, in the order of the manuals. */
typedef struct {
    gw_x86_prefix prefix;
    gw_x86_map map;
    uint8_t opcode;
    bool wide;     /* EVEX.W: the elements are doubles */
    bool vex_wide; /* VEX.W, which most instructions ignore */
    bool evex_only;
    bool masked; /* by k1 */
    bool zeroing;
    bool broadcasts; /* one element of memory to every lane */
    size_t bytes;    /* of the registers */
    size_t reads;    /* bytes of memory, by which EVEX scales a short displacement */
    uint8_t reg, source;
    gw_location last;
} gw_x86_instruction;

void gw_x86_encode(gw_assembly *out, const gw_x86_instruction *instruction);

/* An instruction that ends in 32 bits of a number or an offset. */
void gw_x86_with_word(gw_assembly *out, const char *opcode, size_t word);

/* The second byte of a jump. Flipping its lowest bit negates the condition. */
enum { X86_IF_NOT_BELOW = 0x83, X86_IF_NOT_ZERO = 0x85, X86_IF_ABOVE = 0x87 };

void gw_x86_jump(gw_assembly *out, unsigned condition, size_t to);

/* The number of each base's register. */
extern const uint8_t gw_x86_bases[GW_BASE_ARRAY + GW_PASS_ARRAYS];

/* x86_pass.c */
void gw_x86_begin_pass(gw_assembly *out, size_t n_arrays);
void gw_x86_end_pass(gw_assembly *out, size_t n_arrays);

#endif
