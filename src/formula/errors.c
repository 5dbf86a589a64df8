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

bool gw_parser_misfit(gw_parser *parser) {
    if (parser->failure.status == GW_ERROR_FORMAT) parser->failure.status = GW_ERROR_SHAPE;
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

bool gw_parser_two_readings(gw_parser *parser, size_t begin, size_t inner) {
    const char *text = parser->text;
    const gw_token token = parser->token;
    const size_t end = parser->previous.end;
    const char *cut = end - begin > QUOTED_BYTES ? "…" : "";
    if (*cut) begin = gw_smaller(inner - 1, end - QUOTED_BYTES);
    while (is_continuation_byte(text[begin])) begin--;
    const int size = (int)(token.end - token.begin);
    const char *rest = token.kind == GW_TOKEN_OPEN ? "…)" : token.kind == GW_TOKEN_NAME ? "" : "…";
    return gw_parser_fail(
        parser, token.begin, "this has two readings; write (%s%.*s)%.*s%s or %s%.*s(%.*s%s)", cut,
        (int)(end - begin), text + begin, size, text + token.begin, rest, cut, (int)(inner - begin),
        text + begin, (int)(token.end - inner), text + inner, rest);
}

gw_node gw_parser_report(const gw_parser *parser, const char *typed, size_t at) {
    size_t line = 1, column = 1;
    const size_t mark = strncmp(typed, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    for (size_t i = mark; i < at; i++) {
        const bool ends_line = typed[i] == '\n' || (typed[i] == '\r' && typed[i + 1] != '\n');
        line += ends_line;
        column = ends_line ? 1 : column + !is_continuation_byte(typed[i]);
    }
    if (parser->reading->options.error_offset) *parser->reading->options.error_offset = at;
    const gw_failure *failure = &parser->failure;
    if (!strpbrk(typed, "\r\n"))
        return gw_fail(parser->graph, failure->status, "column %zu: %s", column, failure->message);
    return gw_fail(parser->graph, failure->status, "line %zu, column %zu: %s", line, column,
                   failure->message);
}
