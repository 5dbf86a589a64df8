/* Copies of what a trainer's steps change, to go back to. */
#include <string.h>

#include "base/memory.h"
#include "nn/outcome.h"
#include "nn/trainer.h"

bool gw_trainer_is_finite(gw_trainer *trainer) {
    bool finite = true;
    for (size_t i = 0; finite && i < trainer->n_stepped; i++)
        finite = gw_are_finite(gw_program_elements(trainer->step, i, false),
                               trainer->leaves[i].size, trainer->in_floats);
    return finite;
}

bool gw_trainer_snapshot(gw_trainer *trainer, bool always) {
    if (!always && !gw_trainer_is_finite(trainer)) return false;
    for (size_t i = 0, at = 0; i < trainer->n_stepped; i++) {
        const size_t bytes = gw_trainer_bytes(trainer, trainer->leaves[i].size);
        memcpy(trainer->snapshot + at, gw_program_elements(trainer->step, i, false), bytes);
        at += bytes;
    }
    trainer->journal.calls = 0;
    return true;
}

void gw_trainer_restore(gw_trainer *trainer, const char *copy) {
    for (size_t i = 0; i < trainer->n_stepped; i++) {
        const size_t bytes = gw_trainer_bytes(trainer, trainer->leaves[i].size);
        void *elements = gw_program_elements(trainer->step, i, true);
        if (elements) memcpy(elements, copy, bytes);
        copy += bytes;
    }
}

bool gw_trainer_holds(gw_trainer *trainer, const char *copy) {
    for (size_t i = 0; i < trainer->n_stepped; i++) {
        const size_t bytes = gw_trainer_bytes(trainer, trainer->leaves[i].size);
        if (memcmp(gw_program_elements(trainer->step, i, false), copy, bytes) != 0) return false;
        copy += bytes;
    }
    return true;
}

gw_status gw_trainer_allocate_best(gw_trainer *trainer) {
    if (!trainer->best)
        trainer->best =
            gw_allocate(&trainer->allocator, trainer->stepped_size, gw_trainer_bytes(trainer, 1));
    return trainer->best ? GW_OK : gw_nn_no_memory(trainer->graph, "training");
}
