#include "candidate/emit/outlined/text.h"

#include "candidate/emit/outlined/typed.h"
#include "candidate/legality/form.h"
#include "candidate/transform/nest.h"
#include "rewrite/declarator.h"

#include <string.h>

static const char *part(Emitter *emitter, const char *text, uint32_t begin, uint32_t end) {
    g_autofree char *own = g_strndup(text + begin, end - begin);
    return TEXT(emitter, "%s", g_strstrip(own));
}

const char *text_unqualified(Emitter *emitter, const char *specifiers) {
    g_autofree char *plain = text_without(specifiers, "const volatile register");
    return TEXT(emitter, "%s", g_strstrip(plain));
}

/* The first of these characters that is in no bracket. */
static Token next_among(const char *text, uint32_t size, uint32_t from, const char *characters) {
    Token token = token_next(text, size, from);
    for (; token.kind != TOKEN_END && !token_among(text, token, characters);
         token = token_next(text, size, token.end))
        token = token_among(text, token, "([{") ? token_closing(text, size, token) : token;
    return token;
}

static const char *counter_type(Emitter *emitter, const Kernel *kernel, const char *name) {
    for (unsigned l = 0; kernel->source && l < kernel->depth + kernel->threaded->len; l++) {
        const IrLoop *loop = l < kernel->depth ? loop_at_depth(KERNEL_LOOP(kernel, 0)->loop, l)
                                               : kernel->threaded->pdata[l - kernel->depth];
        const IrVar *counter = loop_counter(emitter->legality, loop);
        if (counter && strcmp(counter->name, name) == 0)
            return typed_variable(emitter, kernel, loop->function->unit, counter).specifiers;
    }
    return NULL;
}

/* Of `i++`, `--i`, `i -= k` or `i = i + k`. */
static const char *step_of(Emitter *emitter, const char *text, bool *descends) {
    const char *sign = strpbrk(text, "+-");
    *descends = *sign == '-';
    const char *amount =
        sign[1] == *sign ? "1" : part(emitter, sign, 1 + (sign[1] == '='), (uint32_t)strlen(sign));
    if (*descends)
        return TEXT(emitter, g_ascii_isdigit(*amount) && !amount[1] ? "-%s" : "-(long)%s",
                    text_operand(emitter, amount));
    *descends = *amount == '-';
    return amount;
}

static const char *count_text(Emitter *emitter, const char *first, const char *limit,
                              const char *step, bool is_inclusive) {
    guint64 start = 0;
    g_auto(GStrv) parts =
        g_regex_split_simple("^([\\w\\s*+-]*\\w)\\s*-\\s*([1-9]\\d{0,3})$", limit, G_REGEX_RAW, 0);
    if (strcmp(step, "1") != 0 ||
        !g_ascii_string_to_unsigned(first, 10, 0, G_MAXINT, &start, NULL)) {
        const char *span = TEXT(emitter, "(long)%s - %s", text_operand(emitter, limit),
                                TEXT(emitter, g_ascii_isdigit(*first) ? "%s" : "(long)%s",
                                     text_operand(emitter, first)));
        return TEXT(emitter, "%s%s",
                    strcmp(step, "1") == 0
                        ? span
                        : TEXT(emitter, "(%s) / %s", span, text_operand(emitter, step)),
                    is_inclusive || strcmp(step, "1") != 0 ? " + 1" : "");
    }
    const bool is_less = g_strv_length(parts) > 2;
    const long more = is_inclusive - (long)start - (is_less ? strtol(parts[2], NULL, 10) : 0);
    const char *base = is_less ? parts[1] : more ? text_operand(emitter, limit) : limit;
    return more ? TEXT(emitter, "%s %c %ld", base, more < 0 ? '-' : '+', labs(more))
                : TEXT(emitter, "%s", base);
}

const char *text_share_header(Emitter *emitter, const Kernel *kernel, const char *header,
                              const char *axis, const char **count) {
    const uint32_t size = (uint32_t)strlen(header),
                   open = (uint32_t)(strchr(header, '(') + 1 - header);
    const Token assign = next_among(header, size, open, "="),
                one = next_among(header, size, open, ";"),
                two = next_among(header, size, one.end, ";");
    Token name = token_next(header, size, open), last = name;
    while (token_next(header, size, name.end).begin < assign.begin)
        name = token_next(header, size, name.end);
    const char *counter = part(emitter, header, name.begin, name.end),
               *first = part(emitter, header, assign.end, one.begin),
               *declared = part(emitter, header, open, name.begin),
               *known = counter_type(emitter, kernel, counter);
    bool descends = false, is_inclusive = false;
    const char *step = step_of(emitter, part(emitter, header, two.end, size - 1), &descends),
               *limit = NULL;
    const Token left = token_next(header, size, one.end),
                relation = token_next(header, size, left.end);
    if (token_is(header, left, counter)) {
        is_inclusive = header[relation.end] == '=' && header[relation.begin] != '!';
        descends = header[relation.begin] == '!' ? descends : header[relation.begin] == '>';
        limit = part(emitter, header, relation.end + (header[relation.end] == '='), two.begin);
    } else {
        while (token_next(header, size, last.end).begin < two.begin)
            last = token_next(header, size, last.end);
        uint32_t at = last.begin;
        while (!strchr("<>!", header[at]))
            at--;
        is_inclusive = header[at + 1] == '=' && header[at] != '!';
        descends = header[at] == '!' ? descends : header[at] == '<';
        limit = TEXT(emitter, "%s", text_operand(emitter, part(emitter, header, one.end, at)));
    }
    limit = descends ? TEXT(emitter, "(long)%s", text_operand(emitter, limit)) : limit;
    if (count)
        *count = count_text(emitter, first, limit, step, is_inclusive);
    const bool is_declared = *declared && !text_mentions(declared, "auto");
    return TEXT(emitter, "OSS_FOR(%s, %s, %s, %s, %s%s %s, %s)", axis,
                text_unqualified(emitter, known && (!is_declared || kernel->range.function->pattern)
                                              ? known
                                              : declared),
                counter, first, descends ? ">" : "<", is_inclusive ? "=" : "", limit, step);
}

const char *text_share_loops(Emitter *emitter, const Kernel *kernel, const char *text,
                             unsigned depth, bool has_teams, const char **counts) {
    const uint32_t size = (uint32_t)strlen(text);
    g_autoptr(GString) out = g_string_new(NULL);
    uint32_t done = 0;
    for (Token token = token_next_code(text, size, 0); depth && token.kind != TOKEN_END;
         token = token_next_code(text, size, token.end)) {
        if (!token_is(text, token, "for"))
            continue;
        const Token close = token_closing(text, size, token_next(text, size, token.end));
        depth--;
        g_string_append_len(out, text + done, token.begin - done);
        g_string_append(
            out,
            text_share_header(emitter, kernel, part(emitter, text, token.begin, close.end),
                              TEXT(emitter, "OSS_%s%c", has_teams ? "TEAM_" : "", 'X' + (int)depth),
                              &counts[depth]));
        done = (token = close).end;
    }
    return TEXT(emitter, "%s%s", out->str, text + done);
}

/* The next use of a variable after a token; a member of that name is none. */
static Token next_use(const char *text, uint32_t size, Token before, const char *name) {
    Token token = token_next(text, size, before.end);
    while (token.kind != TOKEN_END &&
           (!token_is(text, token, name) || token_among(text, before, ".") ||
            (token_among(text, before, ">") && text[before.begin - 1] == '-'))) {
        before = token;
        token = token_next(text, size, token.end);
    }
    return token;
}

const char *text_flattened(Emitter *emitter, const char *text, const char *name,
                           const char *const *lengths, unsigned count) {
    const uint32_t size = (uint32_t)strlen(text);
    g_autoptr(GString) out = g_string_new(NULL);
    uint32_t done = 0;
    for (Token token = {0}; (token = next_use(text, size, token, name)).kind != TOKEN_END;) {
        const uint32_t start = token.begin;
        const char *index = NULL;
        unsigned seen = 0;
        for (Token open;
             seen <= count && token_among(text, open = token_next(text, size, token.end), "[");
             seen++) {
            token = token_closing(text, size, open);
            const char *own = text_operand(
                emitter, text_flattened(emitter, part(emitter, text, open.end, token.begin), name,
                                        lengths, count));
            index = index ? TEXT(emitter, "%s + %s", index, own) : own;
            index = seen < count
                        ? TEXT(emitter, "%s * %s", text_operand(emitter, index), lengths[seen])
                        : index;
        }
        if (!seen)
            continue;
        g_string_append_len(out, text + done, start - done);
        g_string_append_printf(out, seen > count ? "%s[%s]" : "(%s + %s)", name, index);
        done = token.end;
    }
    return TEXT(emitter, "%s%s", out->str, text + done);
}

const char *text_dereferenced(Emitter *emitter, const char *text, const char *name) {
    const uint32_t size = (uint32_t)strlen(text);
    g_autoptr(GString) out = g_string_new(NULL);
    uint32_t done = 0;
    for (Token token = {0}; (token = next_use(text, size, token, name)).kind != TOKEN_END;) {
        const bool has_member = text[token.end] == '.';
        g_string_append_len(out, text + done, token.begin - done);
        g_string_append_printf(out, has_member ? "%s->" : "(*%s)", name);
        done = token.end + has_member;
    }
    return TEXT(emitter, "%s%s", out->str, text + done);
}

const char *text_copied(Emitter *emitter, const char *text, const char *indent) {
    static const char *const patterns[] = {"\\r(?=\\n)",
                                           ("^[ \\t]*#[ \\t]*pragma[ \\t]+(omp|acc|(end)?scop|GCC[ "
                                            "\\t]+ivdep|ivdep|simd|vector)\\b(.*\\\\\\n)*.*\\n"),
                                           "^[ \\t]*#[ \\t]*if.*\\n[ \\t]*#[ \\t]*endif.*\\n"};
    g_autoptr(GString) out = g_string_new(text);
    for (size_t p = 0; p < G_N_ELEMENTS(patterns); p++) {
        g_autoptr(GRegex) pattern =
            g_regex_new(patterns[p], G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL);
        g_autofree char *rest = g_regex_replace_literal(pattern, out->str, -1, 0, "", 0, NULL);
        g_string_assign(out, rest);
    }
    if (*indent)
        g_string_replace(out, TEXT(emitter, "\n%s", indent), "\n", 0);
    return TEXT(emitter, "%s", out->str);
}
