#include "candidate/emit/kernel.h"

#include "candidate/emit/body.h"
#include "candidate/emit/launch.h"
#include "candidate/emit/outlined/call.h"
#include "candidate/emit/outlined/code.h"

#include <string.h>

typedef struct {
    Emitter *emitter;
    const Kernel *kernel;
    Launch *launch;
    GPtrArray *inside;  /* the edits of the loop that only its device version has */
    const char *before; /* the line that goes ahead of the preamble */
    const char *stores;
    const char *loops; /* of a bulk copy, or NULL */
} Writing;

static const IrDirective *own_directive(const Kernel *kernel) {
    return directive_on(kernel->range.function, kernel->range.first, OMP_ON_LOOP);
}

static const char *preamble_of(const Writing *w) {
    return TEXT(w->emitter, "%s%s", w->before, w->launch->preamble->lines->str);
}

static void wrap(const Writing *w, const char *above, const char *below) {
    statement_wrap(w->emitter->sources, w->emitter->edits, w->kernel->range,
                   (Wrapping){LAYER_KERNEL, above, below, *above || *below});
}

/* One version of the loop, as the inside of a block. `loop` is indented for the old place. */
static const char *version_text(const Writing *w, const char *above, const char *loop,
                                const char *below) {
    const IrNode *node = w->kernel->range.first;
    const char *step = statement_step(w->emitter->sources, node),
               *deeper =
                   TEXT(w->emitter, "%s%s", statement_indent(w->emitter->sources, node), step);
    g_autofree char *head = text_indented(above, deeper), *body = text_indented(loop, step),
                    *tail = text_indented(below, deeper);
    return TEXT(w->emitter, "%s%s%s%s\n%s%s", *head ? deeper : "", head, deeper, body,
                *tail ? deeper : "", tail);
}

/* `on_device` if the kernel's tests hold, and otherwise the loop as it was, which is `original`.
 * The first is the inside of a block. */
static const char *versions_text(const Writing *w, const char *on_device, const char *original) {
    Emitter *emitter = w->emitter;
    const IrNode *node = w->kernel->range.first;
    const IrDirective *own = own_directive(w->kernel);
    const char *indent = statement_indent(emitter->sources, node),
               *deeper = TEXT(emitter, "%s%s", indent, statement_step(emitter->sources, node));
    g_autofree char *condition = text_indented(launch_condition(w->launch, "if (", indent), indent);
    const char *kept = own && !w->kernel->teams->len
                           ? TEXT(emitter, "%s\n", sources_text(emitter->sources, &own->span))
                           : "";
    const char *on_host = version_text(
        w, TEXT(emitter, "%s%s", launch_on_host(w->launch, deeper), kept), original, "");
    return TEXT(emitter, "%s) {\n%s%s} else {\n%s%s}", condition, on_device, indent, on_host,
                indent);
}

/* The kernel's statements with the edits that the host's code has got, which it takes over. */
static const char *take_original(const Writing *w) {
    const IrSpan *span = &w->kernel->range.first->span;
    const uint32_t end = statement_end(w->kernel->range.last);
    g_autofree char *inner =
        edits_text(w->emitter->edits, span->file, span->begin + 1, end - 1, true);
    return TEXT(w->emitter, "%c%s%c", span->file->text[span->begin], inner,
                span->file->text[end - 1]);
}

static void replace_statements(const Writing *w, const char *text) {
    Emitter *emitter = w->emitter;
    const StatementRange range = w->kernel->range;
    const IrDirective *own = own_directive(w->kernel);
    edits_replace(emitter->edits, range.first->span.file, range.first->span.begin,
                  statement_end(range.last), text);
    if (own)
        edits_remove(emitter->edits, own->span.file, own->span.begin, own->span.end);
    statement_wrap(emitter->sources, emitter->edits, range,
                   (Wrapping){LAYER_KERNEL, preamble_of(w), NULL, true});
}

/* The kernel's statements with the edits of its device version, which it takes over. */
static const char *take_edited(const Writing *w) {
    const IrSpan *span = &w->kernel->range.first->span;
    uint32_t end = statement_end(w->kernel->range.last);
    for (guint e = 0; e < w->inside->len; e++)
        end = MAX(end, ((const Edit *)w->inside->pdata[e])->end);
    g_autofree char *text =
        w->loops
            ? text_indented(w->loops, statement_indent(w->emitter->sources, w->kernel->range.first))
            : edits_text(w->inside, span->file, span->begin, end, true);
    return TEXT(w->emitter, "%s", g_strchomp(text));
}

static void write_versions(const Writing *w) {
    Emitter *emitter = w->emitter;
    const IrNode *node = w->kernel->range.first;
    const char *deeper = TEXT(emitter, "%s%s", statement_indent(emitter->sources, node),
                              statement_step(emitter->sources, node));
    for (guint e = 0; e < emitter->edits->len; e++) {
        const Edit *edit = emitter->edits->pdata[e];
        if (edit->file == node->span.file && edit->begin > node->span.begin &&
            edit->end < statement_end(node))
            edits_replace(w->inside, edit->file, edit->begin, edit->end, edit->text);
    }
    const char *edited = take_edited(w), *original = take_original(w);
    const char *on_device = version_text(
        w,
        TEXT(emitter, "%s%s%s", launch_on_device(w->launch, deeper),
             w->launch->iteration->before->str, launch_directive(w->launch, NULL, deeper)),
        edited, w->stores);
    replace_statements(w, versions_text(w, on_device, original));
}

/* What takes the place of an outlined loop, indented for that place. */
static const char *call_text(const Writing *w, const char *edited, const char *original) {
    Emitter *emitter = w->emitter;
    const IrNode *node = w->kernel->range.first;
    const bool is_tested = kernel_has_tests(w->kernel);
    const char *indent = TEXT(emitter, "%s%s", statement_indent(emitter->sources, node),
                              is_tested ? statement_step(emitter->sources, node) : "");
    g_autofree char *lines =
        text_indented(TEXT(emitter, "%s%s%s%s", launch_on_device(w->launch, indent),
                           w->launch->iteration->before->str,
                           call_of_kernel(w->launch, edited, indent), w->stores),
                      indent);
    return is_tested ? versions_text(w, TEXT(emitter, "%s%s", indent, lines), original)
                     : TEXT(emitter, "%s", g_strchomp(lines));
}

/* The loop keeps its serial statements, and the call goes before it or after it. */
static void write_split_call(const Writing *w) {
    Emitter *emitter = w->emitter;
    const Kernel *kernel = w->kernel;
    const IrNode *node = kernel->range.first, *body = node->kids[IR_LOOP_BODY], *before = NULL;
    const IrFile *file = node->span.file;
    const bool is_first = kernel->serial_first != body->kids[0];
    for (const IrNode *at = body->kids[0]; is_first && at != kernel->serial_first;
         at = statement_next(at, kernel->serial_first))
        before = at;
    const uint32_t cut = statement_end(before ? before : kernel->serial_last),
                   ends[] = {body->span.begin + 1, cut,
                             statement_end(body->kids[body->kid_count - 1])};
    g_autoptr(GPtrArray) rest = edits_new();
    edits_replace(rest, file, ends[is_first], ends[is_first + 1], "");
    edits_replace(w->inside, file, ends[is_first], ends[is_first + 1], "");
    g_autofree char *original =
        edits_text(rest, file, node->span.begin, statement_end(node), false);
    const char *call = call_text(w, take_edited(w), original),
               *indent = statement_indent(emitter->sources, node);
    g_autofree char *preamble = text_indented(preamble_of(w), indent);
    const char *lines = TEXT(emitter, "%s%s%s", preamble, *preamble ? indent : "", call);
    const uint32_t place = is_first ? node->span.begin : statement_end(node);
    edits_replace(emitter->edits, file, ends[!is_first], ends[!is_first + 1], "");
    edits_replace(emitter->edits, file, place, place,
                  is_first ? TEXT(emitter, "%s\n%s", lines, indent)
                           : TEXT(emitter, "\n%s%s", indent, lines));
    statement_wrap(emitter->sources, emitter->edits, kernel->range,
                   (Wrapping){LAYER_KERNEL, "", NULL, true});
}

/* One loop becomes two with the same header, of which the kernel is the first or the second. */
static void write_split(const Writing *w, const char *above) {
    Emitter *emitter = w->emitter;
    const Kernel *kernel = w->kernel;
    const IrLoop *loop = KERNEL_LOOP(kernel, 0)->loop;
    const IrNode *body = loop->node->kids[IR_LOOP_BODY];
    const bool is_first = kernel->serial_first != body->kids[0];
    const IrNode *second =
        is_first ? kernel->serial_first
                 : statement_next(kernel->serial_last, body->kids[body->kid_count - 1]);
    const IrSpan header = loop_header(loop);
    g_autofree char *edited =
        edits_text(w->inside, header.file, header.begin, header.end, !is_first);
    const IrNode *before = body->kids[0];
    while (statement_next(before, second) != second)
        before = statement_next(before, second);
    edits_below(emitter->edits, header.file, statement_end(before),
                statement_indent(emitter->sources, loop->node), 0,
                TEXT(emitter, "}\n%s%s {\n", is_first ? "" : above,
                     is_first ? sources_text(emitter->sources, &header) : edited));
    statement_wrap(emitter->sources, emitter->edits, kernel->range,
                   (Wrapping){LAYER_KERNEL, is_first ? above : "", NULL, true});
}

/* A directive that is there already keeps its place, and so any conditional around it. */
static void write_directive(const Writing *w) {
    Emitter *emitter = w->emitter;
    const IrNode *node = w->kernel->range.first;
    const IrFile *file = node->span.file;
    const IrDirective *own = own_directive(w->kernel);
    const char *indent = statement_indent(emitter->sources, node);
    const char *flag = kernel_has_tests(w->kernel)
                           ? preamble_name(w->launch->preamble, "can_offload", NULL)
                           : NULL;
    const char *test =
        flag ? TEXT(emitter, "%s;\n",
                    launch_condition(w->launch, TEXT(emitter, "const int %s = ", flag), indent))
             : launch_on_device(w->launch, indent);
    const char *above =
        TEXT(emitter, "%s%s%s", preamble_of(w), test, w->launch->iteration->before->str);
    const Outline *outline = sources_outline(emitter->sources, w->kernel->range.function, file);
    const bool replaces =
        own && own->form == IR_DIRECTIVE_PRAGMA &&
        emitter->dialect->abilities.keeps_omp_directives &&
        (!emitter->residency->regions->len || outline_branch_at(outline, own->span.begin) ==
                                                  outline_branch_at(outline, node->span.begin));
    g_autofree char *own_indent = text_indent(file, replaces ? own->span.begin : node->span.begin);
    const char *directive = launch_directive(w->launch, flag, own_indent);
    if (w->kernel->serial_first) {
        write_split(w, TEXT(emitter, "%s%s", above, directive));
        return;
    }
    wrap(w, above, w->stores);
    g_autofree char *indented = g_strchomp(text_indented(directive, own_indent)),
                    *loops = w->loops ? text_indented(w->loops, indent) : NULL;
    if (replaces)
        edits_replace(emitter->edits, own->span.file, own->span.begin, own->span.end, indented);
    else
        edits_above(emitter->edits, file, node->span.begin, indent,
                    statement_rank(node, LAYER_COUNT), directive);
    if (own && !replaces)
        edits_remove(emitter->edits, own->span.file, own->span.begin, own->span.end);
    if (loops)
        edits_replace(emitter->edits, file, node->span.begin, statement_end(node), loops);
}

/* What a bulk copy touches of one side, which may be less than is mapped. */
static const char *bulk_copy_loops(Launch *launch) {
    const Kernel *kernel = launch->kernel;
    const Map *sides[] = {kernel->copy.to, kernel->copy.from};
    Item items[2];
    for (int s = 0; s < 2 && sides[s]; s++) {
        const Map *map = sides[s];
        items[s] = preamble_item(launch->preamble, map->storage->root,
                                 map->lift ? g_hash_table_lookup(launch->lifts, map->lift)
                                           : map->storage->name,
                                 &map->touched, false);
    }
    if (launch->emitter->dialect->language)
        return call_bulk_copy_loop(launch, items);
    return body_of_bulk_copy(launch->preamble, kernel, &items[0], sides[1] ? &items[1] : NULL,
                             &launch->depth);
}

void emit_kernel(Emitter *emitter, const Kernel *kernel) {
    g_auto(Preamble) preamble = preamble_new(emitter, kernel->stretch, kernel->range.first);
    g_autoptr(GPtrArray) inside = edits_new();
    /* The second half of a split loop has its preamble after the first half, which may change it.
     */
    preamble.is_alone = kernel->serial_first != NULL;
    g_autoptr(GHashTable) lifts = body_write_lifts(&preamble, kernel, inside);
    g_auto(Iteration) iteration = iteration_write(&preamble, kernel, lifts, inside);
    g_auto(Launch) launch = launch_new(&preamble, kernel, lifts, &iteration);
    Writing w = {emitter,
                 kernel,
                 &launch,
                 inside,
                 launch_before_lifts(emitter, kernel),
                 TEXT(emitter, "%s%s%s%s", iteration.recalls->str,
                      kernel->is_listed ? "OSS_FINISH();\n" : "",
                      body_stores(emitter, kernel, lifts), iteration.after->str),
                 NULL};
    if (kernel->copy.to)
        w.loops = bulk_copy_loops(&launch);
    if (emitter->dialect->language) {
        code_adapt(emitter, kernel, NULL,
                   kernel->instances->len ? kernel->instances->pdata[0] : NULL, inside);
        code_share_lanes(emitter, kernel, inside);
    } else {
        body_write_atomics(emitter, kernel, inside);
        for (guint c = 0; c < kernel->copies->len; c++)
            body_write_atomics(emitter, kernel->copies->pdata[c], inside);
        body_write_threads(emitter, kernel, inside);
    }
    body_write_shape(emitter, kernel, inside);
    if (emitter->dialect->language && kernel->serial_first)
        write_split_call(&w);
    else if (emitter->dialect->language)
        replace_statements(&w, call_text(&w, take_edited(&w), take_original(&w)));
    else if (kernel_is_versioned(kernel))
        write_versions(&w);
    else
        write_directive(&w);
    edits_move(emitter->edits, inside);
}
