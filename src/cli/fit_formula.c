/* From an equation's text to its two sides, and from its names to columns and parameters. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/fit.h"
#include "cli/formulas.h"

typedef struct {
    cli_equation *equation;
    const gw_table *table;
    const cli_call *call;
    char *text, *weight; /* with backquotes around the columns' names that need them */
    size_t name_capacity;
    gw_node left, right;
} equation_reader;

static char *copy_of_start(const char *text, size_t length) {
    return memcpy(cli_allocate(length + 1, 1), text, length);
}

static const cli_column_name *column_named(const cli_equation *equation, const char *name,
                                           size_t length) {
    for (const cli_column_name *each = equation->names; each < equation->names + equation->n_names;
         each++)
        if (!strncmp(each->name, name, length) && !each->name[length]) return each;
    return NULL;
}

static void add_column_name(equation_reader *reader, const char *name, size_t length,
                            size_t column) {
    cli_equation *equation = reader->equation;
    if (length > 0 && equation->n_names < reader->name_capacity)
        equation->names[equation->n_names++] =
            (cli_column_name){.name = copy_of_start(name, length), .column = column};
}

/* Of "time" in "time (s)", "time [s]" or "time / s". */
static size_t length_without_unit(const char *name) {
    size_t length = *name ? 1 + strcspn(name + 1, "([/,") : 0;
    while (length > 0 && name[length - 1] == ' ') length--;
    return length;
}

static void name_columns(equation_reader *reader) {
    cli_equation *equation = reader->equation;
    const gw_table_info info = gw_table_inspect(reader->table);
    reader->name_capacity = 2 * info.columns + strlen(reader->call->arguments[0]) + 2;
    equation->names = cli_allocate(reader->name_capacity, sizeof *equation->names);
    for (size_t i = 0; i < info.columns; i++) {
        const char *name = gw_table_column(reader->table, i).name;
        add_column_name(reader, name, strlen(name), i);
    }
    for (size_t i = 0; i < info.columns; i++) {
        const char *name = gw_table_column(reader->table, i).name;
        const size_t length = length_without_unit(name);
        if (name[length]) add_column_name(reader, name, length, i);
    }
    for (size_t i = 0; !info.has_names && info.columns == 2 && i < 2; i++)
        add_column_name(reader, &"xy"[i], 1, i);
}

static bool is_word_byte(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* Whether the text begins with the name, but for case, and for _ in place of a space. */
static bool begins_like(const char *text, const char *name) {
    for (; *name; text++, name++)
        if (tolower((unsigned char)*text) != tolower((unsigned char)*name) &&
            !(*text && strchr("_ ", *text) && strchr("_ ", *name)))
            return false;
    return true;
}

static bool is_like_name(const char *typed, const char *name) {
    return begins_like(typed, name) && !typed[strlen(name)];
}

/* Of the longest column name at the start of the text that a formula would not read as one name. */
static size_t length_to_quote(const cli_equation *equation, const char *text) {
    size_t longest = 0;
    if (!isalpha((unsigned char)*text) && *text != '[' && !(*text & 0x80)) return 0;
    for (size_t i = 0; i < equation->n_names; i++) {
        const char *name = equation->names[i].name;
        const size_t length = strlen(name);
        if (length > longest && begins_like(text, name) && !is_word_byte(text[length]) &&
            strcspn(text, " .([") < length && !strchr(name, '`'))
            longest = length;
    }
    return longest;
}

/* Lets a name such as "petal length" be typed as it stands, and a concentration as [S]. */
static char *quote_column_names(const cli_equation *equation, const char *text) {
    char *quoted = cli_allocate(2 * strlen(text) + 1, 1), *to = quoted;
    for (bool inside = false; *text;) {
        const bool starts_word = !inside && (to == quoted || !is_word_byte(to[-1]));
        const size_t length = starts_word ? length_to_quote(equation, text) : 0;
        const size_t close = strcspn(text, "]");
        if (length) {
            to += snprintf(to, length + 3, "`%.*s`", (int)length, text);
            text += length;
        } else if (!inside && *text == '[' && text[close] &&
                   column_named(equation, text + 1, close - 1)) {
            to += snprintf(to, close + 2, " %.*s ", (int)close - 1, text + 1);
            text += close + 1;
        } else {
            inside ^= *text == '`';
            *to++ = *text++;
        }
    }
    return quoted;
}

static bool declare_starts(const equation_reader *reader) {
    gw_graph *graph = reader->equation->graph;
    for (size_t i = 2; i < reader->call->argument_count; i++) {
        const char *text = reader->call->arguments[i];
        gw_graph *scratch = gw_graph_new();
        const gw_node start = gw_parse(scratch, text, NULL);
        const char *name = gw_name_of(start);
        const bool is_sound = name && gw_size(start) == 1 && isfinite(gw_value(start));
        const gw_node known = is_sound ? gw_find(graph, name) : (gw_node){0};
        if (!is_sound)
            cli_fail("a start is NAME=NUMBER, such as k=0.5, and not \"%s\"", text);
        else if (known.graph)
            cli_fail("%s %s", name,
                     cli_is_input(known) ? "has two starts" : "is a column, so it takes no start");
        else
            gw_var(graph, name, gw_value(start));
        gw_graph_free(scratch);
        if (!is_sound || known.graph) return false;
    }
    return true;
}

static void declare_parameter(gw_graph *graph, const char *word, size_t length) {
    char *name = copy_of_start(word, length);
    if (!gw_find(graph, name).graph) gw_var(graph, name, NAN);
    free(name);
}

/* Words are read as a model's author means them: Km and Vmax are parameters, dx² is d times a
 * column, and e is a parameter unless it is raised to a power. Returns whether it is. */
static bool declare_word(const equation_reader *reader, const char *word, size_t length) {
    const cli_equation *equation = reader->equation;
    const char *after = word + length + strspn(word + length, " ");
    const bool is_raised =
        (*after == '^' && !isdigit((unsigned char)after[1])) || !strncmp(after, "**", 2);
    if (length <= 2 && word[length - 1] == 'e' && is_raised) return true;
    const bool has_column =
        length == 2 && (column_named(equation, word, 1) || column_named(equation, word + 1, 1));
    const bool has_subscript =
        length == 2 ? isupper((unsigned char)*word) && islower((unsigned char)word[1])
                    : length == 4 && (!strncmp(word + 1, "max", 3) || !strncmp(word + 1, "min", 3));
    if (has_column && strchr("de", *word) && !strchr(reader->text, '*'))
        declare_parameter(equation->graph, word, 1);
    else if (!has_column && (has_subscript || (length == 1 && *word == 'e')))
        declare_parameter(equation->graph, word, length);
    return false;
}

static bool declare_words(const equation_reader *reader) {
    bool raises_e = false, inside = false;
    for (const char *at = reader->text; *at;) {
        char *end = (char *)at;
        if (isdigit((unsigned char)*at)) (void)strtod(at, &end);
        if (isalpha((unsigned char)*at) || *at == '\\') do
                end++;
            while (is_word_byte(*end));
        if (isalpha((unsigned char)*at) && !inside)
            raises_e |= declare_word(reader, at, (size_t)(end - at));
        inside ^= *at == '`';
        at = end > at ? end : at + 1;
    }
    return !raises_e || !gw_find(reader->equation->graph, "e").graph ||
           CLI_REFUSE("e^ is ambiguous, as e is also a %s: write exp(...) for the exponential, or "
                      "`e`^ for a power of e",
                      column_named(reader->equation, "e", 1) ? "column" : "parameter");
}

/* The bytes from `begin` to `end`. What comes before is blanked, so that errors keep their place.
 */
static gw_node parse_part(gw_graph *graph, const char *what, const char *text, size_t begin,
                          size_t end) {
    char *part = cli_allocate(end + 1, 1);
    size_t blanks = 0, offset = SIZE_MAX;
    for (size_t i = 0; i < begin; i++)
        if ((text[i] & 0xC0) != 0x80) part[blanks++] = text[i] == '\n' ? '\n' : ' ';
    memcpy(part + blanks, text + begin, end - begin);
    const size_t older = gw_node_count(graph);
    const gw_node node = gw_parse(
        graph, part,
        &(gw_parse_options){.make_variables = true, .split_words = true, .error_offset = &offset});
    free(part);
    if (gw_error(graph))
        cli_report_text_error(graph, what, text,
                              offset < blanks || offset == SIZE_MAX ? SIZE_MAX
                                                                    : offset + begin - blanks);
    for (size_t i = older; i < gw_node_count(graph); i++)
        if (cli_is_input(gw_node_at(graph, i))) gw_set(gw_node_at(graph, i), NAN);
    return node;
}

/* The last = or ~ outside brackets and backquotes, or NULL. */
static const char *equals_sign_of(const char *text) {
    const char *sign = NULL;
    int depth = 0;
    bool inside = false;
    for (const char *at = text; *at; at++) {
        inside ^= *at == '`';
        if (inside) continue;
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        const bool compares = at[1] == '=' || (at > text && strchr("=<>!", at[-1]));
        if (depth <= 0 && (*at == '=' || *at == '~') && !compares) sign = at;
    }
    return sign;
}

/* A left side such as y(t) is the column y. */
static size_t end_of_left_side(const equation_reader *reader, size_t sign) {
    const char *text = reader->text + strspn(reader->text, " ");
    size_t length = 0;
    while (is_word_byte(text[length])) length++;
    const char *close = text + strcspn(text, ")");
    const bool is_call = text[length] == '(' && *close &&
                         close + 1 + strspn(close + 1, " ") == reader->text + sign &&
                         text + strcspn(text, "+-*/^") > close;
    return is_call && (length == 1 || column_named(reader->equation, text, length))
               ? (size_t)(text - reader->text) + length
               : sign;
}

/* Two columns such as "v (m/s)" and "v (km/h)" share a name, which then means neither. */
static bool names_are_clear(const cli_equation *equation, const gw_table *table) {
    for (size_t i = 0; i < equation->n_inputs; i++) {
        const char *name = gw_name_of(equation->inputs[i]),
                   *whole = gw_table_column(table, equation->columns[i]).name;
        for (size_t k = 0; strcmp(name, whole) != 0 && k < equation->n_names; k++) {
            const cli_column_name other = equation->names[k];
            if (other.column == equation->columns[i] || !is_like_name(name, other.name)) continue;
            if (strcmp(name, other.name) != 0 && !strncmp(name, whole, strlen(name))) continue;
            cli_fail("%s could be `%s` or `%s`; write the whole name", name, whole,
                     gw_table_column(table, other.column).name);
            return false;
        }
    }
    return true;
}

static bool parse_equation(equation_reader *reader) {
    cli_equation *equation = reader->equation;
    gw_graph *graph = equation->graph;
    gw_graph_reset(graph);
    for (cli_column_name *each = equation->names + equation->n_names; each-- > equation->names;)
        each->leaf =
            gw_name(gw_const(graph, 1), each->name); /* so the first of a name is the newest */
    if (!declare_starts(reader) || !declare_words(reader) || !cli_graph_ok(graph)) return false;
    const char *text = reader->text, *sign = equals_sign_of(text);
    if (!sign) {
        cli_fail("the formula needs two sides, as in 'y = a*x + b'");
        return false;
    }
    const size_t at = (size_t)(sign - text);
    reader->left = parse_part(graph, "the formula", text, 0, end_of_left_side(reader, at));
    if (!gw_error(graph))
        reader->right = parse_part(graph, "the formula", text, at + 1, strlen(text));
    if (!gw_error(graph))
        equation->weight =
            parse_part(graph, "the weights", reader->weight, 0, strlen(reader->weight));
    return !gw_error(graph);
}

bool cli_depends_on(gw_node node, gw_node leaf) {
    bool *marks = cli_allocate(gw_node_count(node.graph), sizeof *marks);
    const bool depends = gw_mark_ancestors(1, &node, marks) == GW_OK && marks[leaf.index];
    free(marks);
    return depends;
}

static int compare_parameters(const void *a, const void *b) {
    return strcmp(gw_name_of(*(const gw_node *)a), gw_name_of(*(const gw_node *)b));
}

/* False if the formula takes a whole column for one number. */
static bool list_leaves_of_equation(equation_reader *reader) {
    cli_equation *equation = reader->equation;
    const size_t count = gw_node_count(equation->graph);
    bool *used = cli_allocate(count, sizeof *used), is_sound = true;
    gw_mark_ancestors(3, (gw_node[]){reader->left, reader->right, equation->weight}, used);
    equation->n_inputs = equation->n_parameters = 0;
    for (const cli_column_name *each = equation->names; each < equation->names + equation->n_names;
         each++) {
        if (!used[each->leaf.index]) continue;
        equation->inputs[equation->n_inputs] = each->leaf;
        equation->columns[equation->n_inputs++] = each->column;
    }
    free(equation->parameters);
    equation->parameters = cli_allocate(count, sizeof(gw_node));
    for (size_t i = count; is_sound && i-- > 0;) {
        const gw_node node = gw_node_at(equation->graph, i);
        const gw_node_info info = gw_inspect(node);
        if (info.kind == GW_NODE_TENSOR_OP && info.operands == 1 &&
            gw_size(gw_operand(node, 0)) == 1)
            is_sound = CLI_REFUSE(
                "the formula is that of one row, so it cannot take the %s of a column", info.op);
        else if (cli_is_input(node) && !used[i] && !isnan(gw_value(node)))
            is_sound = CLI_REFUSE("%s has a start, but is not in the formula", gw_name_of(node));
    }
    for (size_t i = 0; i < count; i++)
        if (used[i] && cli_is_input(gw_node_at(equation->graph, i)))
            equation->parameters[equation->n_parameters++] = gw_node_at(equation->graph, i);
    qsort(equation->parameters, equation->n_parameters, sizeof(gw_node), compare_parameters);
    free(used);
    return is_sound;
}

/* The column that differs from the name only in case, spaces and unit, and is not used already. */
static size_t column_like(const equation_reader *reader, const char *name) {
    const cli_equation *equation = reader->equation;
    size_t column = gw_table_find(reader->table, name);
    for (size_t i = 0; column == GW_NO_COLUMN && i < equation->n_names; i++)
        if (is_like_name(name, equation->names[i].name)) column = equation->names[i].column;
    for (size_t i = 0; i < equation->n_inputs; i++)
        if (equation->columns[i] == column) return GW_NO_COLUMN;
    return column;
}

static size_t count_inputs_of(const cli_equation *equation, gw_node side) {
    size_t count = 0;
    for (size_t i = 0; i < equation->n_inputs; i++)
        count += cli_depends_on(side, equation->inputs[i]);
    return count;
}

/* Case tells single letters apart, as with t and T, unless a side would be left without data. */
static bool adopt_like_names(equation_reader *reader) {
    const cli_equation *equation = reader->equation;
    const size_t before = equation->n_names;
    for (size_t j = 0; j < equation->n_parameters; j++) {
        const gw_node parameter = equation->parameters[j];
        const char *name = gw_name_of(parameter);
        const gw_node side = cli_depends_on(reader->left, parameter) ? reader->left : reader->right;
        const size_t column = isnan(gw_value(parameter)) ? column_like(reader, name) : GW_NO_COLUMN;
        if (column != GW_NO_COLUMN && (name[1] || !count_inputs_of(equation, side)))
            add_column_name(reader, name, strlen(name), column);
    }
    return equation->n_names > before;
}

static bool refuse_side(const equation_reader *reader, const char *side) {
    enum { MOST_SHOWN = 20 };
    const gw_table_info info = gw_table_inspect(reader->table);
    (void)fprintf(stderr, "gradweave: no name on the %s side is a column of %s, which has ", side,
                  info.name);
    for (size_t i = 0; i < info.columns && i < MOST_SHOWN; i++)
        (void)fprintf(stderr, "%s`%s`", i ? ", " : "", gw_table_column(reader->table, i).name);
    (void)fprintf(stderr, "%s\n", info.columns > MOST_SHOWN ? " and more" : "");
    if (strchr(reader->text, '*'))
        (void)fputs("In a formula with a *, a word such as kt is one name; write k*t.\n", stderr);
    return false;
}

static bool assign_sides(const equation_reader *reader) {
    cli_equation *equation = reader->equation;
    const gw_node left = reader->left, right = reader->right;
    const size_t on_left = gw_variables(left, 0, NULL), on_right = gw_variables(right, 0, NULL);
    const size_t left_inputs = count_inputs_of(equation, left);
    const char *fault = NULL;
    if (gw_size(left) != 1 || gw_size(right) != 1 || gw_size(equation->weight) != 1)
        fault = "each side, and a weight, must be one number for a row, and not a list";
    else if (!left_inputs && (on_left || !equation->n_inputs))
        return refuse_side(reader, "left");
    else if (left_inputs == 1 && on_right > 1 && !count_inputs_of(equation, right))
        return refuse_side(reader, "right");
    else if (gw_variables(equation->weight, 0, NULL))
        fault = "the weights may use only columns and numbers";
    else if (!equation->n_parameters)
        fault = "every name in the formula is a column, so there is no parameter to fit";
    if (fault) cli_fail("%s", fault);
    equation->observed = on_right ? left : right;
    equation->fitted = on_right ? right : left;
    equation->is_implicit = on_left && on_right;
    return !fault;
}

bool cli_equation_read(cli_equation *equation, const gw_table *table, const cli_call *call,
                       const char *weight) {
    equation_reader reader = {.equation = equation, .table = table, .call = call};
    *equation = (cli_equation){.graph = gw_graph_new()};
    name_columns(&reader);
    equation->inputs = cli_allocate(reader.name_capacity, sizeof *equation->inputs);
    equation->columns = cli_allocate(reader.name_capacity, sizeof *equation->columns);
    reader.text = quote_column_names(equation, call->arguments[0]);
    reader.weight = quote_column_names(equation, weight ? weight : "1");
    bool is_read = parse_equation(&reader) && list_leaves_of_equation(&reader);
    if (is_read && adopt_like_names(&reader))
        is_read = parse_equation(&reader) && list_leaves_of_equation(&reader);
    is_read = is_read && names_are_clear(equation, table) && assign_sides(&reader);
    free(reader.text);
    free(reader.weight);
    return is_read;
}

void cli_equation_free(cli_equation *equation) {
    for (size_t i = 0; i < equation->n_names; i++) free(equation->names[i].name);
    free(equation->names);
    free(equation->parameters);
    free(equation->inputs);
    free(equation->columns);
    gw_graph_free(equation->graph);
}
