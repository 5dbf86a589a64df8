/* A trainer to and from a file. docs/formats.md describes it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <gradweave/weights.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "nn/outcome.h"
#include "nn/trainer.h"

#define CHECKPOINT_FORMAT "1"

enum { SAVED_FORMAT, SAVED_SETUP, SAVED_POSITION, SAVED_CHECKSUM, SAVED_KEY_COUNT };
enum { SAVED_LEAVES, SAVED_CHANGED, SAVED_BEST, SAVED_ARRAY_COUNT };

static const char *const saved_keys[] = {"gradweave_checkpoint", "setup", "position", "checksum"};

typedef struct {
    gw_trainer *trainer;
    const char *path;
    gw_failure failure;
    gw_text setup;
    gw_named_array arrays[SAVED_ARRAY_COUNT];
    double *values; /* of each array in turn */
    size_t size;
    double rate; /* with the next two, the position */
    gw_random random;
    gw_run_record run;
} checkpoint_file;

uint64_t gw_digest_number(uint64_t digest, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return gw_digest_word(digest, bits);
}

uint64_t gw_trainer_digest_rows(const gw_trainer *trainer, const gw_rows *rows) {
    const gw_rows *const both[] = {rows, trainer->options.validation_rows};
    uint64_t digest = 0;
    for (size_t k = 0; k < 2 && both[k]; k++) {
        digest = gw_digest_word(digest, both[k]->count);
        for (size_t input = 0; input < trainer->feed->n_data; input++)
            for (size_t i = 0; i < both[k]->count * trainer->feed->lanes[input].width; i++)
                digest = gw_digest_number(digest, gw_rows_at(both[k], input, i));
    }
    return digest | 1;
}

static void describe_trainer_options(gw_text *text, const gw_trainer *trainer) {
    static const char *const methods[] = {"adam",     "adamw",   "sgd",  "momentum",
                                          "nesterov", "rmsprop", "lbfgs"};
    static const char *const schedules[] = {"constant", "cosine", "linear", "exponential",
                                            "plateau"};
    const gw_train_options *o = &trainer->options;
    const bool spans_epochs =
        o->schedule != GW_SCHEDULE_CONSTANT && o->schedule != GW_SCHEDULE_PLATEAU;
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"epochs", spans_epochs ? (double)o->epochs : 0},
                   {"batch", (double)trainer->feed->batch},
                   {"validation", o->validation},
                   {"rate", o->optimizer.rate},
                   {"momentum", o->optimizer.momentum},
                   {"beta2", o->optimizer.beta2},
                   {"epsilon", o->optimizer.epsilon},
                   {"weight_decay", o->optimizer.weight_decay},
                   {"clip_norm", o->optimizer.clip_norm},
                   {"warmup_steps", (double)o->warmup_steps},
                   {"patience", (double)o->patience},
                   {"in_order", o->in_order}};
    gw_text_printf(text, "type %s\noptimizer %s\nschedule %s\nseed %" PRIu64 "\n",
                   trainer->in_floats ? "float" : "double", methods[o->optimizer.method],
                   schedules[o->schedule], o->seed);
    for (size_t i = 0; i < GW_LENGTH(numbers); i++)
        gw_text_printf(
            text, "%s %s\n", numbers[i].name,
            numbers[i].value == GW_ZERO ? "0.0" : gw_digits_of(numbers[i].value, GW_DOUBLE).text);
    gw_text_printf(text, "overrides %" PRIx64 "\n", trainer->overrides_digest);
}

/* A line for each thing that must be the same for a run to go on. */
static void describe_trainer(gw_text *text, const gw_trainer *trainer) {
    describe_trainer_options(text, trainer);
    for (size_t i = 0; i < trainer->n_leaves; i++) {
        const gw_node leaf = trainer->leaves[i].update.leaf;
        const gw_shape shape = gw_shape_of(leaf);
        gw_text_printf(text, "%s %s(", i < trainer->n_stepped ? "updated" : "fixed",
                       gw_name_of(leaf) ? gw_name_of(leaf) : "");
        for (size_t axis = 0; axis < shape.rank; axis++)
            gw_text_printf(text, "%s%zu", axis ? "," : "", shape.dims[axis]);
        gw_text_put(text, ")\n");
    }
    gw_text_printf(text, "graph of ops %" PRIx64 "\n", trainer->graph_digest);
}

typedef struct {
    size_t *counts[6];
    double *numbers[10];
    uint64_t *words[3];
} position_fields;

static position_fields fields_of_position(checkpoint_file *file) {
    gw_run_record *run = &file->run;
    return (position_fields){{&run->report.epochs, &run->report.steps, &run->row,
                              &run->report.kept_epoch, &run->at_best.kept_epoch, &run->idle_epochs},
                             {&file->rate, &run->plateau_factor, &run->sum, &run->report.loss,
                              &run->report.validation_loss, &run->at_best.loss,
                              &run->at_best.validation_loss, &run->best_loss, &run->first_loss,
                              &run->least_loss},
                             {&file->random.state, &run->first_random.state, &run->rows_digest}};
}

static void write_position(checkpoint_file *file, gw_text *text) {
    const position_fields fields = fields_of_position(file);
    for (size_t i = 0; i < GW_LENGTH(fields.counts); i++)
        gw_text_printf(text, "%zu ", *fields.counts[i]);
    for (size_t i = 0; i < GW_LENGTH(fields.numbers); i++)
        gw_text_printf(text, "%s ", gw_digits_of(*fields.numbers[i], GW_DOUBLE).text);
    for (size_t i = 0; i < GW_LENGTH(fields.words); i++)
        gw_text_printf(text, "%" PRIx64 " ", *fields.words[i]);
}

static void read_position(checkpoint_file *file, const char *text) {
    const position_fields fields = fields_of_position(file);
    char *end;
    for (size_t i = 0; i < GW_LENGTH(fields.counts); i++, text = end)
        *fields.counts[i] = (size_t)strtoull(text, &end, 10);
    for (size_t i = 0; i < GW_LENGTH(fields.numbers); i++, text = end)
        *fields.numbers[i] = gw_read_number(text, &end);
    for (size_t i = 0; i < GW_LENGTH(fields.words); i++, text = end)
        *fields.words[i] = strtoull(text, &end, 16);
}

static gw_digits checksum_of_checkpoint(const checkpoint_file *file, const char *position) {
    uint64_t digest = 0;
    for (; *position; position++) digest = gw_digest_word(digest, (unsigned char)*position);
    for (size_t i = 0; i < file->size; i++) digest = gw_digest_number(digest, file->values[i]);
    gw_digits checksum;
    gw_format(checksum.text, sizeof checksum.text, "%016" PRIx64, digest);
    return checksum;
}

static gw_status checkpoint_lacks_memory(checkpoint_file *file) {
    return gw_failure_set(&file->failure, GW_ERROR_MEMORY, "out of memory");
}

/* Only the file of a run has a digest of rows, and best weights. */
static gw_status lay_out_checkpoint(checkpoint_file *file) {
    static const char *const names[] = {"leaves", "changed", "best"};
    const gw_trainer *trainer = file->trainer;
    size_t sizes[] = {0, trainer->n_leaves, file->run.rows_digest ? trainer->stepped_size : 0};
    for (size_t i = 0; i < trainer->n_leaves; i++) sizes[SAVED_LEAVES] += trainer->leaves[i].size;
    file->values = gw_allocate(&trainer->allocator, sizes[0] + sizes[1] + sizes[2], sizeof(double));
    for (size_t k = 0; file->values && k < SAVED_ARRAY_COUNT; file->size += sizes[k++])
        file->arrays[k] = (gw_named_array){names[k], {1, {sizes[k]}}, file->values + file->size};
    return file->values ? GW_OK : checkpoint_lacks_memory(file);
}

static void widen_elements(const gw_trainer *trainer, double *to, const void *from, size_t n) {
    for (size_t i = 0; i < n; i++)
        to[i] = trainer->in_floats ? ((const float *)from)[i] : ((const double *)from)[i];
}

static void gather_checkpoint_values(checkpoint_file *file) {
    gw_trainer *trainer = file->trainer;
    double *to = file->values;
    for (size_t i = 0; i < trainer->n_leaves; to += trainer->leaves[i++].size) {
        const gw_trainer_leaf *each = &trainer->leaves[i];
        if (i < trainer->n_stepped)
            widen_elements(trainer, to, gw_program_elements(trainer->step, i, false), each->size);
        else
            gw_values(each->update.leaf, each->size, to);
    }
    /* A stopped run has gone back to its best weights, and must go on from its last. */
    if (trainer->phase == GW_RUN_STOPPED && gw_trainer_holds(trainer, trainer->best))
        widen_elements(trainer, file->values, trainer->snapshot, trainer->stepped_size);
    for (size_t i = 0; i < trainer->n_leaves; i++) *to++ = trainer->leaves[i].is_state;
    widen_elements(trainer, to, trainer->best, file->arrays[SAVED_BEST].shape.dims[0]);
}

static gw_status write_checkpoint(checkpoint_file *file) {
    gw_trainer *trainer = file->trainer;
    if (!gw_trainer_is_finite(trainer))
        return gw_failure_set(&file->failure, GW_ERROR_DIVERGED,
                              "a weight is not finite, so %s was not written", file->path);
    if (trainer->phase == GW_RUN_GOING && !trainer->run.rows_digest)
        trainer->run.rows_digest = gw_trainer_digest_rows(trainer, trainer->run_rows);
    if (trainer->phase != GW_RUN_NONE) file->run = trainer->run;
    file->rate = trainer->rate;
    file->random = trainer->random;
    gw_text position = {.allocator = &trainer->allocator};
    write_position(file, &position);
    gw_status status = position.failed ? checkpoint_lacks_memory(file) : lay_out_checkpoint(file);
    if (status == GW_OK) {
        gather_checkpoint_values(file);
        const gw_digits checksum = checksum_of_checkpoint(file, position.bytes);
        const gw_metadata metadata[] = {{saved_keys[SAVED_FORMAT], CHECKPOINT_FORMAT},
                                        {saved_keys[SAVED_SETUP], file->setup.bytes},
                                        {saved_keys[SAVED_POSITION], position.bytes},
                                        {saved_keys[SAVED_CHECKSUM], checksum.text}};
        const gw_weights_options options = {trainer->in_floats ? GW_FLOAT : GW_DOUBLE,
                                            SAVED_KEY_COUNT, metadata, trainer->allocator};
        status =
            gw_weights_write(file->path, SAVED_ARRAY_COUNT, file->arrays, &options, &file->failure);
    }
    gw_text_free(&position);
    return status;
}

static gw_status refuse_checkpoint(checkpoint_file *file, const char *fault) {
    return gw_failure_set(&file->failure, GW_ERROR_FORMAT, "%s %s", file->path, fault);
}

static gw_status compare_setups(checkpoint_file *file, const char *saved) {
    const char *own = file->setup.bytes;
    size_t line = 0, i = 0;
    for (; own[i] && own[i] == saved[i]; i++)
        if (own[i] == '\n') line = i + 1;
    if (own[i] == saved[i]) return GW_OK;
    return gw_failure_set(&file->failure, GW_ERROR_ARGUMENT,
                          "%s is from another run: it has \"%.*s\" where this one has \"%.*s\"",
                          file->path, (int)gw_smaller(strcspn(saved + line, "\n"), 100),
                          saved + line, (int)gw_smaller(strcspn(own + line, "\n"), 100),
                          own + line);
}

static gw_status read_checkpoint(checkpoint_file *file, const gw_weights *weights) {
    const char *texts[SAVED_KEY_COUNT];
    for (size_t key = 0; key < SAVED_KEY_COUNT; key++) {
        texts[key] = gw_weights_metadata(weights, saved_keys[key]);
        if (!texts[key])
            return refuse_checkpoint(file, key ? "is damaged: its metadata is incomplete"
                                               : "holds tensors, but is not a checkpoint");
        if (strcmp(texts[SAVED_FORMAT], CHECKPOINT_FORMAT) != 0)
            return refuse_checkpoint(file, "is a checkpoint of a newer format; upgrade gradweave");
    }
    read_position(file, texts[SAVED_POSITION]);
    gw_status status = compare_setups(file, texts[SAVED_SETUP]);
    if (status == GW_OK) status = lay_out_checkpoint(file);
    for (size_t k = 0, at = 0; status == GW_OK && k < SAVED_ARRAY_COUNT; k++) {
        const size_t size = file->arrays[k].shape.dims[0];
        if (gw_weights_values(weights, file->arrays[k].name, size, file->values + at, NULL) !=
            GW_OK)
            status = refuse_checkpoint(file, "is damaged: a tensor is missing or has another size");
        at += size;
    }
    if (status == GW_OK && strcmp(checksum_of_checkpoint(file, texts[SAVED_POSITION]).text,
                                  texts[SAVED_CHECKSUM]) != 0)
        return refuse_checkpoint(file, "is damaged: its checksum does not match its contents");
    return status;
}

/* A constant may round differently from state, so each leaf becomes what it was. */
static gw_status apply_checkpoint(const checkpoint_file *file) {
    gw_trainer *trainer = file->trainer;
    const double *from = file->values, *best = file->arrays[SAVED_BEST].values;
    if (file->run.rows_digest && gw_trainer_allocate_best(trainer) != GW_OK)
        return gw_nn_failed(trainer->graph);
    for (size_t i = 0; i < trainer->n_leaves; from += trainer->leaves[i++].size) {
        gw_trainer_leaf *each = &trainer->leaves[i];
        const gw_status status = gw_set_values(each->update.leaf, each->size, from);
        if (status != GW_OK) return status;
        if (i < trainer->n_stepped) continue;
        each->version = gw_version_of_leaf(each->update.leaf);
        each->is_state = file->arrays[SAVED_CHANGED].values[i] != 0;
        trainer->is_outdated = true;
    }
    for (size_t i = 0; i < file->arrays[SAVED_BEST].shape.dims[0]; i++) {
        if (trainer->in_floats)
            ((float *)trainer->best)[i] = (float)best[i];
        else
            ((double *)trainer->best)[i] = best[i];
    }
    trainer->rate = file->rate;
    trainer->random = file->random;
    trainer->run = file->run;
    trainer->phase = file->run.rows_digest ? GW_RUN_LOADED : GW_RUN_NONE;
    return gw_trainer_follow_graph(trainer);
}

static gw_status load_checkpoint(checkpoint_file *file, const gw_rows *rows) {
    gw_trainer *trainer = file->trainer;
    if (trainer->phase == GW_RUN_GOING)
        return gw_failure_set(&file->failure, GW_ERROR_STATE, "cannot load one during a run");
    gw_weights *weights = gw_weights_read(file->path, &trainer->allocator, &file->failure);
    const gw_status status = weights ? read_checkpoint(file, weights) : file->failure.status;
    gw_weights_free(weights);
    if (status != GW_OK) return status;
    if (rows && file->run.rows_digest &&
        file->run.rows_digest != gw_trainer_digest_rows(trainer, rows))
        return gw_failure_set(&file->failure, GW_ERROR_ARGUMENT,
                              "%s is from another run: it was trained on other rows", file->path);
    return apply_checkpoint(file);
}

static gw_status open_checkpoint(checkpoint_file *file, gw_trainer *trainer, const char *path) {
    *file = (checkpoint_file){trainer, path, .setup.allocator = &trainer->allocator};
    gw_status status = gw_error_status(trainer->graph);
    if (status == GW_OK) status = gw_trainer_follow_graph(trainer);
    if (status != GW_OK) return status;
    if (!path) return gw_failure_set(&file->failure, GW_ERROR_ARGUMENT, "the path is NULL");
    describe_trainer(&file->setup, trainer);
    return file->setup.failed ? checkpoint_lacks_memory(file) : GW_OK;
}

static gw_status close_checkpoint(checkpoint_file *file, gw_status status) {
    if (file->failure.status != GW_OK)
        gw_fail(file->trainer->graph, status, "checkpoint: %s", file->failure.message);
    gw_release(&file->trainer->allocator, file->values);
    gw_text_free(&file->setup);
    return status;
}

gw_status gw_trainer_save(gw_trainer *trainer, const char *path) {
    if (!trainer) return GW_ERROR_HANDLE;
    checkpoint_file file;
    const gw_status status = open_checkpoint(&file, trainer, path);
    return close_checkpoint(&file, status == GW_OK ? write_checkpoint(&file) : status);
}

gw_status gw_trainer_load_for(gw_trainer *trainer, const char *path, const gw_rows *rows) {
    checkpoint_file file;
    const gw_status status = open_checkpoint(&file, trainer, path);
    return close_checkpoint(&file, status == GW_OK ? load_checkpoint(&file, rows) : status);
}

gw_status gw_trainer_load(gw_trainer *trainer, const char *path) {
    return trainer ? gw_trainer_load_for(trainer, path, NULL) : GW_ERROR_HANDLE;
}
