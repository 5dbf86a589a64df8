/* gradweave train: from a table to a saved model. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/tables.h"
#include "system/system.h"

enum {
    TRAIN_OUT = CLI_TABLE_OPTION_COUNT,
    TRAIN_FROM,
    TRAIN_MODEL, /* from here to the loss, a saved model has settled them */
    TRAIN_TASK,
    TRAIN_TARGET,
    TRAIN_IGNORE,
    TRAIN_KEEP,
    TRAIN_TEXT,
    TRAIN_EXACT,
    TRAIN_LOOSE,
    TRAIN_CONV, /* from here to the batch, a perceptron has none */
    TRAIN_KERNEL,
    TRAIN_HIDDEN,
    TRAIN_ACTIVATION,
    TRAIN_LOSS,
    TRAIN_OPTIMIZER,
    TRAIN_DECAY,
    TRAIN_CHECKPOINT,
    TRAIN_BATCH,
    TRAIN_RATE,
    TRAIN_EPOCHS,
    TRAIN_VALIDATION,
    TRAIN_SEED,
    TRAIN_THREADS,
    TRAIN_PLOT,
    TRAIN_JSON
};

enum { TRAIN_INPUTS = 3 };

typedef struct {
    const cli_call *call;
    const char *inputs[TRAIN_INPUTS]; /* the table, its labels and a saved model */
    gw_model_options options;
    gw_model_training training;
    size_t hidden[GW_MAX_HIDDEN_LAYERS];
    cli_path out, plot, second_plot; /* empty when there is none */
    gw_table *table;
    gw_model *model;
    cli_progress progress;
    gw_failure failure;
} train_job;

static bool refuse_options(const cli_call *call, size_t first, size_t last, const char *reason) {
    for (size_t option = first; option <= last; option++) {
        if (!cli_given(call, option)) continue;
        cli_fail("--%s does not apply %s", call->command->options[option].name, reason);
        return false;
    }
    return true;
}

static bool read_widths(const cli_call *call, size_t option, size_t most, size_t *widths,
                        size_t *count) {
    const char *const text = cli_text(call, option);
    if (!text || !strcmp(text, "0") || !strcasecmp(text, "none")) return true;
    for (const char *at = text; *count < most;) {
        char *end;
        const long width = strtol(at, &end, 10);
        if (width < 1 || width > INT_MAX || (*end && *end != ',')) break;
        widths[(*count)++] = (size_t)width;
        if (!*end) return true;
        at = end + 1;
    }
    cli_fail("--%s needs up to %zu widths, such as 32,16, or none; not \"%s\"",
             call->command->options[option].name, most, text);
    return false;
}

static bool read_layers(train_job *job) {
    const cli_call *call = job->call;
    gw_model_options *options = &job->options;
    size_t conv_layers = 0;
    if (cli_given(call, TRAIN_HIDDEN)) options->hidden = job->hidden;
    return read_widths(call, TRAIN_HIDDEN, GW_MAX_HIDDEN_LAYERS, job->hidden, &options->n_hidden) &&
           read_widths(call, TRAIN_CONV, GW_MAX_CONV_LAYERS, options->conv.channels,
                       &conv_layers) &&
           cli_count(call, TRAIN_KERNEL, 1, &options->conv.kernel) &&
           (conv_layers || refuse_options(call, TRAIN_KERNEL, TRAIN_KERNEL, "without --conv"));
}

static bool read_model_options(train_job *job) {
    static const char *const kinds[] = {"mlp", "perceptron", NULL};
    static const char *const tasks[] = {"classes", "number", "classification", "regression", NULL};
    static const char *const losses[] = {"cross-entropy", "squared", NULL};
    static const char *const activations[] = {"relu",     "tanh",   "sigmoid", "leaky_relu", "gelu",
                                              "softplus", "linear", "sign",    NULL};
    const cli_call *call = job->call;
    size_t kind = 0, task = 0, loss = 0, activation = 0;
    if (!cli_choice(call, TRAIN_MODEL, kinds, &kind) ||
        !cli_choice(call, TRAIN_TASK, tasks, &task) ||
        !cli_choice(call, TRAIN_LOSS, losses, &loss) ||
        !cli_choice(call, TRAIN_ACTIVATION, activations, &activation))
        return false;
    job->options = (gw_model_options){.kind = kind ? GW_MODEL_PERCEPTRON : GW_MODEL_MLP,
                                      .target = cli_text(call, TRAIN_TARGET),
                                      .activation = gw_activation_named(activations[activation]),
                                      .squared_error = loss == 1,
                                      .seed = job->training.seed};
    if (cli_given(call, TRAIN_TASK))
        job->options.task = task % 2 ? GW_TASK_NUMBER : GW_TASK_CLASSES;
    return read_layers(job);
}

static bool read_training_options(train_job *job) {
    static const char *const methods[] = {[GW_ADAM] = "adam",         [GW_ADAMW] = "adamw",
                                          [GW_SGD] = "sgd",           [GW_MOMENTUM] = "momentum",
                                          [GW_NESTEROV] = "nesterov", [GW_RMSPROP] = "rmsprop",
                                          [GW_LBFGS] = "lbfgs",       NULL};
    const cli_call *call = job->call;
    gw_model_training *training = &job->training;
    size_t method = 0, seed = 0;
    if (!cli_choice(call, TRAIN_OPTIMIZER, methods, &method) ||
        !cli_number(call, TRAIN_RATE, &training->optimizer.rate) ||
        !cli_number(call, TRAIN_DECAY, &training->optimizer.weight_decay) ||
        !cli_number(call, TRAIN_VALIDATION, &training->validation) ||
        !cli_count(call, TRAIN_BATCH, 1, &training->batch) ||
        !cli_count(call, TRAIN_EPOCHS, 1, &training->epochs) ||
        !cli_count(call, TRAIN_THREADS, 1, &training->threads) ||
        !cli_count(call, TRAIN_SEED, 0, &seed))
        return false;
    const char *fault = NULL;
    if (cli_given(call, TRAIN_RATE) && training->optimizer.rate <= 0)
        fault = "--rate must be above 0";
    if (training->optimizer.weight_decay < 0) fault = "--decay cannot be negative";
    if (training->validation < 0 || training->validation >= 1)
        fault = "--validation is a fraction from 0 to below 1, such as 0.2";
    if (fault) cli_fail("%s", fault);
    if (cli_given(call, TRAIN_VALIDATION) && training->validation == 0)
        training->validation = GW_NO_VALIDATION;
    if (cli_given(call, TRAIN_DECAY) && training->optimizer.weight_decay == 0)
        training->optimizer.weight_decay = GW_ZERO;
    training->optimizer.method = (gw_method)method;
    training->checkpoint = cli_text(call, TRAIN_CHECKPOINT);
    training->seed = seed;
    training->progress = cli_progress_step;
    training->progress_data = &job->progress;
    return !fault;
}

/* Each value is one column's name, or else a list with commas. The result is one block. */
static const char **read_column_list(const train_job *job, size_t option) {
    const cli_call *call = job->call;
    size_t bytes = 1, count = 0;
    for (size_t i = 0; i < call->setting_count; i++) bytes += strlen(call->settings[i].value) + 1;
    const char **names = (const char **)cli_allocate(bytes, sizeof *names + 1);
    char *text = (char *)(names + bytes);
    for (const cli_setting *given = call->settings; given < call->settings + call->setting_count;
         given++) {
        if (given->option != option) continue;
        const bool is_one = gw_table_find(job->table, given->value) != GW_NO_COLUMN;
        names[count++] = text;
        for (const char *at = given->value; *at; at++, text++) {
            if (*at == ',' && !is_one)
                names[count++] = text + 1;
            else
                *text = *at;
        }
        text++;
    }
    return names;
}

static bool make_model(train_job *job) {
    const char *from = cli_text(job->call, TRAIN_FROM);
    if (from) {
        job->model = cli_load_model(from);
        return job->model != NULL;
    }
    job->options.ignore = read_column_list(job, TRAIN_IGNORE);
    job->options.keep = read_column_list(job, TRAIN_KEEP);
    job->options.text = read_column_list(job, TRAIN_TEXT);
    job->options.exact = read_column_list(job, TRAIN_EXACT);
    job->options.loose = read_column_list(job, TRAIN_LOOSE);
    job->model = gw_model_new(job->table, &job->options, &job->failure);
    free((void *)job->options.ignore);
    free((void *)job->options.keep);
    free((void *)job->options.text);
    free((void *)job->options.exact);
    free((void *)job->options.loose);
    return job->model != NULL;
}

static bool options_suit_model(const train_job *job) {
    const gw_model_info info = gw_model_inspect(job->model);
    if (info.kind == GW_MODEL_PERCEPTRON)
        return refuse_options(job->call, TRAIN_CONV, TRAIN_BATCH, "to a perceptron");
    if (info.classes || !cli_given(job->call, TRAIN_LOSS) || job->options.squared_error)
        return true;
    cli_fail("--loss cross-entropy is for classes, and \"%s\" was taken as a number; give --task "
             "classes if it holds labels",
             gw_model_column(job->model, info.target).name);
    return false;
}

static bool check_train_output(const train_job *job, const char *path, cli_file_kind kind) {
    return cli_may_write(path, kind, TRAIN_INPUTS, job->inputs);
}

/* Before training, so that a long run is not lost to a mistyped path. */
static bool check_train_outputs(train_job *job) {
    const char *out = cli_text(job->call, TRAIN_OUT), *plot = cli_text(job->call, TRAIN_PLOT);
    const char *checkpoint = job->training.checkpoint;
    if (checkpoint && (!strcmp(checkpoint, "-") || (out && !strcmp(checkpoint, out)))) {
        cli_fail("--checkpoint needs a file of its own");
        return false;
    }
    if (out && !check_train_output(job, out, CLI_MODEL)) return false;
    if (out) job->out = cli_reserve_output(out);
    if (!plot) return true;
    const char *extension = strrchr(plot, '.');
    if (!extension || strcasecmp(extension, ".svg") != 0 ||
        (out && strlen(out) > 4 && !strcasecmp(strchr(out, '\0') - 4, ".svg"))) {
        cli_fail("--plot needs a name that ends in .svg, and --out one that does not");
        return false;
    }
    const gw_model_info info = gw_model_inspect(job->model);
    (void)snprintf(job->plot.text, sizeof job->plot.text, "%s", plot);
    if (info.can_plot)
        (void)snprintf(job->second_plot.text, sizeof job->second_plot.text, "%.*s-%s.svg",
                       (int)(extension - plot), plot, info.classes ? "boundary" : "fit");
    return check_train_output(job, plot, CLI_PICTURE) &&
           (!info.can_plot || check_train_output(job, job->second_plot.text, CLI_PICTURE));
}

static void announce_file(const train_job *job, const char *what, const char *path) {
    if (!cli_given(job->call, TRAIN_JSON)) printf("Saved %s: %s\n", what, path);
}

static bool write_plots(train_job *job, const gw_model_report *report) {
    const char *plot = job->plot.text, *second = job->second_plot.text;
    const cli_progress *progress = &job->progress;
    if (!*plot || !progress->epochs) return true;
    const bool is_mlp = gw_model_inspect(job->model).kind == GW_MODEL_MLP;
    const gw_series losses[] = {
        {"training", progress->epochs, progress->numbers, progress->losses},
        {"validation", progress->epochs, progress->numbers, progress->validation_losses}};
    const gw_plot_options options = {.y_label = is_mlp ? NULL : "share of rows updated on"};
    if (gw_plot_loss(is_mlp && report->validation_rows ? 2 : 1, losses, plot, &options,
                     &job->failure) != GW_OK)
        return false;
    announce_file(job, "the loss curve", plot);
    if (!*second) return true;
    if (gw_model_plot(job->model, job->table, second, &job->failure) != GW_OK) return false;
    announce_file(job, "the rows against the model", second);
    return true;
}

/* An unfinished run replaces no file. The model is saved before anything else can fail. */
static bool save_and_report(train_job *job, const gw_model_report *report) {
    const char *asked = cli_text(job->call, TRAIN_OUT), *out = job->out.text;
    bool is_beside = false;
    if (report->run.ending == GW_ENDED_BY_CALLBACK) {
        if (job->training.checkpoint)
            (void)fprintf(stderr, "Saved the checkpoint %s; run the same command to resume\n",
                          job->training.checkpoint);
        if (!report->run.kept_epoch) {
            cli_fail("interrupted before it had learned anything, so no model is saved");
            return false;
        }
        const cli_path unused = cli_interrupted_path(out);
        is_beside = strcmp(unused.text, out) != 0;
        job->out = unused;
        job->plot = cli_interrupted_path(job->plot.text);
        job->second_plot = cli_interrupted_path(job->second_plot.text);
    }
    if (asked && gw_model_save(job->model, out, &job->failure) != GW_OK) return false;
    cli_report_cells(job->model, report->score.skipped);
    if (cli_given(job->call, TRAIN_JSON)) {
        cli_json_run(job->model, report, job->progress.seconds);
    } else {
        cli_describe_run(job->model, report);
        if (!asked) puts("Not saved; give --out FILE to keep the model");
    }
    if (is_beside) {
        (void)fflush(stdout);
        (void)fprintf(stderr, "Left %s as it was, and saved the model so far: %s\n", asked, out);
    } else if (asked) {
        announce_file(job, "the model", strcmp(asked, "-") ? asked : "standard output");
    }
    return write_plots(job, report);
}

static bool train_model(train_job *job) {
    const cli_call *call = job->call;
    if (!read_training_options(job) || !read_model_options(job)) return false;
    if (cli_given(call, TRAIN_FROM) &&
        !refuse_options(call, TRAIN_MODEL, TRAIN_LOSS,
                        "with --from, because the saved model fixes it"))
        return false;
    if (!cli_inputs_are_apart(TRAIN_INPUTS, job->inputs)) return false;
    job->table = cli_open_model_table(call, job->inputs[0]);
    if (!job->table || gw_table_next(job->table, SIZE_MAX, &job->failure) != GW_OK ||
        !make_model(job) || !options_suit_model(job) || !check_train_outputs(job))
        return false;
    gw_model_fill_gaps(job->model, cli_given(call, CLI_FILL));
    /* Before any output, so that a reader who closes the pipe cannot end the run. */
    cli_progress_begin(&job->progress, job->training.epochs > 0);
    if (!cli_given(call, TRAIN_JSON)) cli_describe_model(job->model);
    cli_warn_of_giveaways(job->model);
    if (job->training.checkpoint && gw_file_kind_at(job->training.checkpoint) != GW_NO_FILE)
        (void)fprintf(stderr, "Reading the checkpoint %s\n", job->training.checkpoint);
    gw_model_report report;
    const gw_status status =
        gw_model_train(job->model, job->table, &job->training, &report, &job->failure);
    cli_progress_end(&job->progress);
    return status == GW_OK && save_and_report(job, &report);
}

static cli_status run_train(const cli_call *call) {
    train_job job = {
        .call = call,
        .inputs = {call->arguments[0], cli_text(call, CLI_LABELS), cli_text(call, TRAIN_FROM)}};
    const bool trained = train_model(&job);
    if (job.failure.status != GW_OK) cli_fail("%s", job.failure.message);
    free(job.progress.numbers);
    free(job.progress.losses);
    free(job.progress.validation_losses);
    gw_model_free(job.model);
    gw_table_free(job.table);
    cli_pass_on_interrupt();
    return trained ? CLI_SUCCESS : CLI_FAILURE;
}

const cli_command cli_train = {
    .name = "train",
    .arguments = "TABLE",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Train a model on a table",
    .details = "TABLE is a text table such as CSV, or IDX images; - is standard input. Give a\n"
               "column by its name, or by its number from 1. Gaps, rare labels, dates and row\n"
               "numbers need no option. A small table is scored by cross-validation.\n"
               "\n"
               "Ctrl-C ends the run and saves the best model so far. If the file already exists,\n"
               "the model is saved under a new name beside it.\n",
    .options =
        {
            CLI_TABLE_OPTIONS,
            [TRAIN_OUT] = {"out", "FILE", "save the model, as safetensors; - is standard output"},
            [TRAIN_FROM] = {"from", "MODEL", "continue training a saved model"},
            [TRAIN_MODEL] = {"model", "NAME", "mlp (default) or perceptron"},
            [TRAIN_TASK] = {"task", "NAME", "classes or number (default: from the target)"},
            [TRAIN_TARGET] = {"target", "COLUMN", "the column to predict (default: the last)"},
            [TRAIN_IGNORE] = {"ignore", "COLUMNS", "columns to leave out, with commas between"},
            [TRAIN_KEEP] = {"keep", "COLUMNS", "columns to use even if they look like row numbers"},
            [TRAIN_TEXT] = {"text", "COLUMNS",
                            "columns that hold labels, even if they are numbers"},
            [TRAIN_EXACT] = {"exact", "COLUMNS",
                             "keep labels such as Aa and aa, or 1.1 and 1.10, apart"},
            [TRAIN_LOOSE] = {"loose", "COLUMNS", "join labels whatever their case and spaces"},
            [TRAIN_CONV] = {"conv", "CHANNELS", "convolution layers for IDX images, such as 32,64"},
            [TRAIN_KERNEL] = {"kernel", "N", "size of the convolution kernel; odd (default: 3)"},
            [TRAIN_HIDDEN] = {"hidden", "WIDTHS",
                              "hidden layers, such as 32,16, or none (default: 128)"},
            [TRAIN_ACTIVATION] = {"activation", "NAME",
                                  "relu (default), tanh, sigmoid, leaky_relu, gelu ..."},
            [TRAIN_LOSS] = {"loss", "NAME", "cross-entropy (default for classes) or squared"},
            [TRAIN_OPTIMIZER] = {"optimizer", "NAME",
                                 "adam (default), adamw, sgd, momentum, nesterov, rmsprop, lbfgs"},
            [TRAIN_DECAY] = {"decay", "NUMBER", "the weight decay; 0 for none"},
            [TRAIN_CHECKPOINT] = {"checkpoint", "FILE",
                                  "save progress to FILE, and resume from it if it exists"},
            [TRAIN_BATCH] = {"batch", "N", "the number of rows in each step"},
            [TRAIN_RATE] = {"rate", "NUMBER", "the learning rate at the start"},
            [TRAIN_EPOCHS] = {"epochs", "N", "train for exactly N epochs (default: automatic)"},
            [TRAIN_VALIDATION] = {"validation", "FRACTION",
                                  "share of rows to hold out, such as 0.2; 0 for none"},
            [TRAIN_SEED] = {"seed", "N", "the same seed gives the same model (default: 0)"},
            [TRAIN_THREADS] = {"threads", "N", "the most threads to use"},
            [TRAIN_PLOT] = {"plot", "FILE.svg", "plot the loss, and the boundary or fitted curve"},
            [TRAIN_JSON] = {"json", NULL, "print the result as JSON"},
        },
    .run = run_train,
};
