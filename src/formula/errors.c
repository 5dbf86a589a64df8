/* What went wrong in a formula, and where. */
#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "formula/parser.h"

enum { QUOTED_BYTES = 32 };

bool gw_parser_fail(gw_parser *parser, size_t at, const char *format, ...) {
    if (parser->failure.status == GW_OK) parser->error_at = at;
    va_list values;
    va_start(values, format);
    gw_failure_vset(&parser->failure, GW_ERROR_FORMAT, format, values);
    va_end(values);
    return false;
}

static bool parser_fail_as(gw_parser *parser, gw_status status, size_t at, const char *message) {
    if (parser->failure.status == GW_OK) parser->error_at = at;
    gw_failure_set(&parser->failure, status, "%s", message);
    return false;
}

bool gw_parser_no_memory(gw_parser *parser) {
    return parser_fail_as(parser, GW_ERROR_MEMORY, parser->token.begin, "out of memory");
}

bool gw_parser_built(gw_parser *parser, size_t at) {
    const gw_status status = gw_error_status(parser->graph);
    if (status == GW_OK) return true;
    parser_fail_as(parser, status, at, gw_error(parser->graph));
    /* Advice such as "use gw_matmul" holds for formulas too, without the prefix. */
    for (char *name = parser->failure.message; (name = strstr(name, " gw_"));)
        memmove(name + 1, name + 4, strlen(name + 4) + 1);
    return false;
}

static bool is_continuation_byte(char byte) { return (byte & 0xC0) == 0x80; }

static bool refuse_character(gw_parser *parser) {
    const gw_token token = parser->token;
    const char *text = parser->text + token.begin;
    uint32_t code;
    const int length = (int)gw_utf8_decode(text, token.end - token.begin, &code);
    if (code == '`')
        return gw_parser_fail(parser, token.begin, "this ` needs a name and a closing `");
    if (code == '|') return gw_parser_fail(parser, token.begin, "write |x| as abs(x)");
    if (code == '{' || code == '}')
        return gw_parser_fail(parser, token.begin, "group with ( ), not with { }");
    if (code < ' ' || (code >= 0x7F && code < 0xA0))
        return gw_parser_fail(parser, token.begin, "the control character U+%04X has no meaning",
                              code);
    return gw_parser_fail(parser, token.begin, "\"%.*s\" (U+%04X) has no meaning in a formula",
                          length, text, code);
}

bool gw_parser_expected(gw_parser *parser, const char *what) {
    const gw_token token = parser->token;
    const char *text = parser->text + token.begin;
    if (token.kind == GW_TOKEN_BAD) return refuse_character(parser);
    if (token.kind == GW_TOKEN_END)
        return gw_parser_fail(parser, parser->previous.end, "expected %s, but the formula ends",
                              what);
    return gw_parser_fail(
        parser, token.begin, "expected %s, not \"%.*s\"", what,
        (int)gw_utf8_valid_length(text, gw_smaller(token.end - token.begin, QUOTED_BYTES)), text);
}

static bool implies_product(gw_parser *parser, gw_token left, gw_token right) {
    if (!gw_ends_operand(left.kind) || !gw_begins_operand(right.kind) ||
        right.kind == GW_TOKEN_OPEN_SQUARE)
        return false;
    const char *name = left.kind == GW_TOKEN_NAME ? gw_parser_word(parser, left) : NULL;
    return !name || !gw_parser_find_function(parser, name);
}

/* Copies the statement from `token` on, with every further * that it lacks. */
static void suggest_products(gw_parser *parser, gw_token token, gw_text *advice) {
    const char *text = parser->text;
    for (const size_t start = token.begin;;) {
        gw_text_append(advice, text + token.begin, token.end - token.begin);
        const gw_token next = gw_token_at(text, parser->size, token.end);
        if (next.kind == GW_TOKEN_END || next.kind == GW_TOKEN_SEMICOLON || next.starts_line)
            return;
        if (next.end - start > QUOTED_BYTES) break;
        if (implies_product(parser, token, next))
            gw_text_put(advice, "*");
        else
            gw_text_append(advice, text + token.end, next.begin - token.end);
        token = next;
    }
    gw_text_put(advice, "...");
}

bool gw_parser_missing_times(gw_parser *parser, const char *cause, gw_token left, gw_token right) {
    const char *text = parser->text;
    size_t begin = left.end;
    while (begin > 0 && left.end - begin < QUOTED_BYTES && !strchr("\r\n;", text[begin - 1]))
        begin--;
    const bool cut = begin > 0 && !strchr("\r\n;", text[begin - 1]);
    while (is_continuation_byte(text[begin]) || text[begin] == ' ') begin++;
    gw_text advice = {.allocator = &parser->allocator};
    gw_text_printf(&advice, "%s%.*s*", cut ? "..." : "", (int)(left.end - begin), text + begin);
    suggest_products(parser, right, &advice);
    if (advice.failed)
        gw_parser_no_memory(parser);
    else
        gw_parser_fail(parser, right.begin, "%s; to multiply, write %s", cause, advice.bytes);
    gw_text_free(&advice);
    return false;
}

gw_node gw_parser_report(const gw_parser *parser) {
    const char *text = parser->text;
    size_t line = 1, column = 1;
    const size_t mark = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    for (size_t i = mark; i < parser->error_at; i++) {
        const bool ends_line = text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
        line += ends_line;
        column = ends_line ? 1 : column + !is_continuation_byte(text[i]);
    }
    if (parser->options.error_offset) *parser->options.error_offset = parser->error_at;
    const gw_failure *failure = &parser->failure;
    if (!strpbrk(text, "\r\n"))
        return gw_fail(parser->graph, failure->status, "column %zu: %s", column, failure->message);
    return gw_fail(parser->graph, failure->status, "line %zu, column %zu: %s", line, column,
                   failure->message);
}
