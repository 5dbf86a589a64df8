/* From scalar IR to a function in memory. Its pages are written, then made executable, and are
 * never both. A new CPU needs only an emitter, and its line in gw_emitter_for. */
#include <string.h>

#include "compile/native/emitter.h"
#include "system/system.h"

/* Keeps every offset and the code's length within 31 bits. */
enum { MOST_NATIVE_VALUES = 1 << 23 };

extern const gw_emitter gw_avx2_emitter, gw_avx512_emitter, gw_aarch64_emitter;

const gw_emitter *gw_emitter_for(gw_isa_id isa) {
    static const gw_emitter *const emitters[GW_ISA_COUNT] = {
        [GW_ISA_PORTABLE] = NULL,
#if defined(__x86_64__)
        [GW_ISA_AVX2] = &gw_avx2_emitter,
        [GW_ISA_AVX512] = &gw_avx512_emitter,
#elif defined(__aarch64__)
        [GW_ISA_NEON] = &gw_aarch64_emitter,
#endif
    };
    return emitters[isa];
}

bool gw_has_emitter(gw_isa_id isa) { return gw_emitter_for(isa) != NULL; }

void gw_emit_bytes(gw_assembly *out, const void *bytes, size_t count) {
    if (!GW_IR_ROOM(out->code->ir, out->bytes, out->length + count, out->capacity)) return;
    memcpy(out->bytes + out->length, bytes, count);
    out->length += count;
}

uint32_t gw_vector_constant(gw_vector_code *code, const void *bytes, size_t size) {
    uint32_t key[1 + GW_ALIGNMENT / sizeof(uint32_t)] = {(uint32_t)size};
    memcpy(key + 1, bytes, size);
    const uint32_t id = gw_intern(&code->constant_index, key);
    if (id == GW_NONE) return gw_out_of_memory(code->ir->graph);
    uint32_t *at = gw_note_of(&code->constant_index, id);
    if (*at != GW_NONE) return *at;
    const size_t aligned = gw_round_up(code->constant_bytes, size);
    if (!GW_IR_ROOM(code->ir, code->constants, aligned + size, code->constant_capacity)) return 0;
    memset(code->constants + code->constant_bytes, 0, aligned - code->constant_bytes);
    memcpy(code->constants + aligned, bytes, size);
    code->constant_bytes = aligned + size;
    return *at = (uint32_t)aligned;
}

size_t gw_constant_pages(const gw_vector_code *code) {
    return gw_round_up(code->constant_bytes, gw_page_size());
}

void gw_install_code(const gw_assembly *assembly, gw_native *native) {
    const size_t constants_before = gw_constant_pages(assembly->code);
    char *pages = gw_map_code(assembly->code->constants, assembly->code->constant_bytes,
                              constants_before, assembly->bytes, assembly->length);
    if (!pages) return;
    const char *entry = pages + constants_before;
    memcpy(&native->run, &entry, sizeof entry);
    native->pages = pages;
    native->page_bytes = constants_before + assembly->length;
    native->instructions = assembly->instructions;
}

gw_vector_code gw_new_vector_code(const gw_ir *ir, const gw_plan *plan, const gw_emitter *emitter) {
    return (gw_vector_code){ir,
                            plan,
                            gw_type_width(ir->type),
                            plan->kernels->lanes,
                            emitter->shuffles_two,
                            .constant_index = {.allocator = ir->allocator,
                                               .words = 1 + GW_ALIGNMENT / sizeof(uint32_t)}};
}

void gw_free_assembly(gw_assembly *assembly) {
    gw_vector_code *code = assembly->code;
    void *const blocks[] = {code->ops, code->order, code->picks, code->constants, assembly->bytes};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++) gw_release(code->ir->allocator, blocks[i]);
    gw_interner_free(&code->constant_index);
}

void gw_make_native(const gw_ir *ir, gw_plan *plan) {
    const gw_emitter *emitter = gw_emitter_for(plan->kernels->isa);
    if (!emitter || ir->count + ir->n_links + plan->scalars.n_slots > MOST_NATIVE_VALUES) return;
    gw_vector_code code = gw_new_vector_code(ir, plan, emitter);
    gw_assembly assembly = {.code = &code};
    gw_packing packing;
    gw_pack_lanes(&code, &packing);
    gw_select_ops(&code, &packing);
    if (gw_ir_ok(ir)) {
        /* Spills follow the numbers, which calls and a run across rows read from their slots. */
        assembly.spare_at =
            (uint32_t)gw_round_up(gw_first_output_slot(plan) * code.width, GW_ALIGNMENT);
        const size_t first_spill = assembly.spare_at + 2 * GW_ALIGNMENT;
        emitter->begin(&assembly);
        plan->native.memory_bytes =
            first_spill + gw_allocate_registers(&assembly, emitter, first_spill);
        emitter->end(&assembly, gw_constant_pages(&code));
        if (gw_ir_ok(ir)) gw_install_code(&assembly, &plan->native);
    }
    gw_release(ir->allocator, packing.packs);
    gw_release(ir->allocator, packing.pack_of);
    gw_release(ir->allocator, packing.lane_of);
    gw_free_assembly(&assembly);
}
