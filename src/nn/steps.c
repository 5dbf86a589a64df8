/* Steps over rows as they come. One that goes wrong is undone, and those before it are kept. */
#include "base/fault_flags.h"
#include "base/memory.h"
#include "nn/outcome.h"
#include "nn/trainer.h"

typedef struct {
    gw_selection rest; /* the rows not yet learned */
    double rate;
    double sum; /* of the losses of the others */
    double attempt_sum;
    gw_status attempt_status;
} step_sequence;

static gw_selection first_steps_of(const gw_trainer *trainer, gw_selection rows, size_t steps) {
    rows.count = gw_smaller(rows.count, steps * trainer->feed->batch);
    return rows;
}

static bool attempt_steps(gw_trainer *trainer, step_sequence *sequence, gw_selection rows) {
    sequence->attempt_sum = 0;
    gw_feed *feed = trainer->feed;
    const size_t steps = gw_smaller(gw_feed_steps(feed, rows.count), GW_CHUNK_STEPS);
    for (size_t step = 0; step < steps; step++) feed->rates[step] = sequence->rate;
    sequence->attempt_status = gw_trainer_run(trainer, rows, &sequence->attempt_sum);
    return sequence->attempt_status == GW_OK && isfinite(sequence->attempt_sum);
}

/* Takes the steps from the snapshot, and finds the first that fails by halving. */
static void step_until_failure(gw_trainer *trainer, step_sequence *sequence) {
    gw_selection *rest = &sequence->rest;
    for (size_t stride = gw_feed_steps(trainer->feed, rest->count); stride && rest->count;) {
        const gw_selection part = first_steps_of(trainer, *rest, stride);
        if (attempt_steps(trainer, sequence, part) && gw_trainer_snapshot(trainer, false)) {
            sequence->sum += sequence->attempt_sum;
            rest->first += part.count;
            rest->count -= part.count;
        } else {
            gw_trainer_restore(trainer, trainer->snapshot);
            stride /= 2;
        }
    }
}

/* Goes back to the weights with which this call began. */
static void replay_journal(gw_trainer *trainer) {
    gw_journal *journal = &trainer->journal;
    gw_trainer_restore(trainer, trainer->snapshot);
    for (size_t call = 0, calls = journal->calls, first = 0; call < calls; call++) {
        const gw_journal_entry entry = journal->entries[call];
        step_until_failure(trainer, &(step_sequence){{&journal->rows, NULL, first, entry.rows},
                                                     .rate = entry.rate});
        first += entry.rows;
    }
}

/* A short call that raises no fault flag need not look at the weights. */
static bool steps_succeed(gw_trainer *trainer, step_sequence *sequence) {
    fexcept_t callers_flags;
    fegetexceptflag(&callers_flags, GW_FAULT_FLAGS);
    const bool were_raised = fetestexcept(GW_FAULT_FLAGS);
    if (were_raised) feclearexcept(GW_FAULT_FLAGS);
    const bool ran = attempt_steps(trainer, sequence, sequence->rest);
    const bool raised = !GW_FAULT_FLAGS || fetestexcept(GW_FAULT_FLAGS);
    if (were_raised || raised) fesetexceptflag(&callers_flags, GW_FAULT_FLAGS);
    if (!ran) return false;
    return (!raised && !trainer->fails_quietly &&
            gw_journal_add(&trainer->journal, trainer->feed, sequence->rest.rows,
                           sequence->rate)) ||
           gw_trainer_snapshot(trainer, false);
}

static gw_status keep_steps_before_failure(gw_trainer *trainer, step_sequence *sequence,
                                           bool is_untrained) {
    replay_journal(trainer);
    step_until_failure(trainer, sequence);
    gw_error_clear(trainer->graph); /* it may be that of a later step */
    if (sequence->rest.count == 0) return GW_OK;
    const gw_selection failed = first_steps_of(trainer, sequence->rest, 1);
    if (sequence->attempt_status != GW_OK)
        return GW_REFUSE(trainer->graph, sequence->attempt_status,
                         "training failed in the step from row %zu: %s", failed.first,
                         gw_program_error(trainer->step));
    if (gw_feed_check_finite(trainer->feed, failed, "training") != GW_OK)
        return gw_nn_failed(trainer->graph);
    return gw_trainer_diverged(trainer, is_untrained && failed.first == 0 ? &failed : NULL,
                               isfinite(sequence->attempt_sum) ? "the weights" : "the loss",
                               "at row", failed.first);
}

gw_status gw_trainer_steps(gw_trainer *trainer, const gw_rows *rows, double *loss) {
    if (!trainer) return GW_ERROR_HANDLE;
    if (trainer->options.optimizer.method == GW_LBFGS)
        return GW_REFUSE(trainer->graph, GW_ERROR_ARGUMENT,
                         "gw_trainer_steps: L-BFGS takes no single steps; use gw_trainer_fit");
    gw_feed *feed = trainer->feed;
    gw_status status = gw_feed_check(feed, rows, "training");
    if (status == GW_OK) status = gw_trainer_follow_graph(trainer);
    if (status != GW_OK) return status;
    if (gw_trainer_was_bypassed(trainer) || trainer->has_left_journal)
        gw_trainer_snapshot(trainer, true);
    trainer->has_left_journal = false;
    if (trainer->phase != GW_RUN_GOING) trainer->phase = GW_RUN_NONE;

    const bool is_untrained = !trainer->has_stepped;
    step_sequence sequence = {.rest = gw_all_of(rows), .rate = trainer->rate};
    if (steps_succeed(trainer, &sequence))
        sequence.sum = sequence.attempt_sum;
    else
        status = keep_steps_before_failure(trainer, &sequence, is_untrained);
    if (loss && status == GW_OK) *loss = sequence.sum / (double)rows->count;
    return status;
}
