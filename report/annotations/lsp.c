/* A language server over an annotation file: its documents, and the messages that it handles.
 *
 * It analyses nothing. It follows edits by matching the editor's text to the one that was analysed,
 * and reads the annotation file again whenever that changes. */
#include "report/annotations/lsp.h"

#include "report/annotations/remark.h"
#include "report/annotations/views.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    NOT_INITIALIZED = -32002,
    MESSAGE_WARNING = 2,
    SYNC_FULL = 1
};

typedef struct {
    const char *path;
    struct stat seen; /* of the annotation file, when it was last read */
    Annotations *model;
    GArray *remarks;
    GHashTable *documents; /* by URI */
    json_t *client;        /* its capabilities; NULL before `initialize` */
    bool is_initialised, is_ready, has_looked, is_shut_down;
    int requests;
} Server;

static void document_free(gpointer data) {
    Document *document = data;
    source_free(document->text);
    source_free(document->analysed);
    g_free(document->map);
    g_free(document->uri);
    g_free(document);
}

static void notify(const char *method, json_t *parameters) {
    lsp_send(json_pack("{ss so}", "method", method, "params", parameters));
}

static void publish(const Server *server, const Document *document, bool is_open) {
    notify("textDocument/publishDiagnostics",
           json_pack("{ss so}", "uri", document->uri, "diagnostics",
                     is_open && document->file
                         ? lsp_diagnostics(server->model, server->remarks, document)
                         : json_array()));
}

static void follow_edits(const Server *server, Document *document) {
    g_free(document->map);
    document->map = document->analysed ? line_map_new(document->analysed, document->text) : NULL;
    publish(server, document, true);
}

/* Finds a document's annotations, and keeps the analysed text while it is still on disk. */
static void attach(const Server *server, Document *document) {
    g_autofree char *path = g_filename_from_uri(document->uri, NULL, NULL);
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    document->file = NULL;
    for (guint f = 0; server->model && f < server->model->files->len && !document->file; f++) {
        const AnnotationFile *file = server->model->files->pdata[f];
        g_autofree char *other = source_path(server->model, file->path);
        if (annotation_is(real, other) || annotation_is(path, other))
            document->file = file;
    }
    const AnnotationFile *file = document->file;
    if (file && !(document->analysed && source_is_current(document->analysed, file))) {
        source_free(document->analysed);
        document->analysed = source_read(server->model, file->path);
        if (!source_is_current(document->analysed, file))
            g_clear_pointer(&document->analysed, source_free);
    }
    follow_edits(server, document);
}

static void ask_to_refresh(Server *server, const char *feature) {
    const json_t *workspace = json_object_get(server->client, "workspace");
    if (json_is_true(json_object_get(json_object_get(workspace, feature), "refreshSupport")))
        lsp_send(json_pack("{si ss++}", "id", ++server->requests, "method", "workspace/", feature,
                           "/refresh"));
}

/* A file that cannot be read leaves the last annotations in place. */
static void reload_if_changed(Server *server) {
    struct stat now;
    if (stat(server->path, &now) != 0)
        now = (struct stat){0};
    if (server->has_looked && now.st_ino == server->seen.st_ino &&
        now.st_size == server->seen.st_size && now.st_mtim.tv_sec == server->seen.st_mtim.tv_sec &&
        now.st_mtim.tv_nsec == server->seen.st_mtim.tv_nsec)
        return;
    server->seen = now;
    server->has_looked = true;
    g_autoptr(GError) error = NULL;
    Annotations *model = annotations_read(server->path, &error);
    if (!model) {
        g_autofree char *text = g_strdup_printf(
            "osscand: %s. Write it with osscand --format xml -o %s", error->message, server->path);
        notify("window/showMessage",
               json_pack("{si so}", "type", MESSAGE_WARNING, "message", json_visible(text)));
        return;
    }
    g_clear_pointer(&server->remarks, g_array_unref);
    annotations_free(server->model);
    server->model = model;
    server->remarks = remarks_collect(model, 0);
    GHashTableIter documents;
    g_hash_table_iter_init(&documents, server->documents);
    for (gpointer document; g_hash_table_iter_next(&documents, NULL, &document);)
        attach(server, document);
    ask_to_refresh(server, "codeLens");
    ask_to_refresh(server, "inlayHint");
}

static void set_text(Document *document, const json_t *holder) {
    const json_t *text = json_object_get(holder, "text");
    if (document->text && !json_is_string(text))
        return;
    source_free(document->text);
    document->text = source_from_text(json_is_string(text) ? json_string_value(text) : "",
                                      json_string_length(text));
}

static void handle_notification(Server *server, const char *method, const json_t *parameters,
                                Document *document) {
    const json_t *item = json_object_get(parameters, "textDocument");
    const char *uri = json_string_value(json_object_get(item, "uri"));
    const json_t *changes = json_object_get(parameters, "contentChanges");
    if (strcmp(method, "textDocument/didOpen") == 0 && uri) {
        document = g_new0(Document, 1);
        document->uri = g_strdup(uri);
        g_hash_table_replace(server->documents, document->uri, document);
        set_text(document, item);
        attach(server, document);
    } else if (strcmp(method, "textDocument/didChange") == 0 && document) {
        set_text(document, json_array_get(changes, json_array_size(changes) - 1));
        follow_edits(server, document);
    } else if (strcmp(method, "textDocument/didClose") == 0 && document) {
        publish(server, document, false);
        g_hash_table_remove(server->documents, uri);
    }
}

/* All our actions are of the kind refactor.rewrite, which its prefixes name too. */
static bool wants_rewrites(const json_t *parameters) {
    const json_t *only = json_object_get(json_object_get(parameters, "context"), "only");
    for (size_t k = 0; k < json_array_size(only); k++) {
        const char *kind = json_string_value(json_array_get(only, k));
        if (kind &&
            g_strv_contains((const char *[]){"", "refactor", "refactor.rewrite", NULL}, kind))
            return true;
    }
    return !json_is_array(only);
}

/* NULL for a method that is not served. */
static json_t *answer(Server *server, const char *method, const json_t *parameters,
                      const Document *document) {
    const bool is_annotated = document && document->file;
    if (strcmp(method, "initialize") == 0) {
        server->is_initialised = true;
        server->client = json_incref(json_object_get(parameters, "capabilities"));
        return json_pack("{s{s{sb si} sb s{} sb sb} s{ss ss}}", "capabilities", "textDocumentSync",
                         "openClose", true, "change", SYNC_FULL, "hoverProvider", true,
                         "codeLensProvider", "inlayHintProvider", true, "codeActionProvider", true,
                         "serverInfo", "name", "osscand", "version", OSS_VERSION);
    }
    if (strcmp(method, "shutdown") == 0) {
        server->is_shut_down = true;
        return json_null();
    }
    if (strcmp(method, "textDocument/codeLens") == 0)
        return is_annotated ? lsp_code_lenses(document) : json_array();
    if (strcmp(method, "textDocument/inlayHint") == 0)
        return is_annotated ? lsp_inlay_hints(document, json_object_get(parameters, "range"))
                            : json_array();
    if (strcmp(method, "textDocument/codeAction") == 0)
        return is_annotated && wants_rewrites(parameters)
                   ? lsp_code_actions(server->model, server->client, server->documents, document,
                                      json_object_get(parameters, "range"))
                   : json_array();
    if (strcmp(method, "textDocument/hover") == 0)
        return is_annotated
                   ? lsp_hover(server->model, document, json_object_get(parameters, "position"))
                   : json_null();
    return NULL;
}

static void refuse(json_t *id, int code, const char *text) {
    lsp_send(json_pack("{sO? s{si ss}}", "id", id, "error", "code", code, "message", text));
}

/* Returns false once the client has asked the server to end. */
static bool handle(Server *server, const json_t *message) {
    const char *method = json_string_value(json_object_get(message, "method"));
    json_t *id = json_object_get(message, "id");
    const json_t *parameters = json_object_get(message, "params");
    const char *uri =
        json_string_value(json_object_get(json_object_get(parameters, "textDocument"), "uri"));
    Document *document = uri ? g_hash_table_lookup(server->documents, uri) : NULL;
    const bool is_start = annotation_is(method, "initialize");
    if (!message) {
        refuse(NULL, PARSE_ERROR, "the message is not JSON");
    } else if (method && id && !server->is_initialised && !is_start) {
        refuse(id, NOT_INITIALIZED, "`initialize` must come first");
    } else if (method && id && (server->is_shut_down || (server->is_initialised && is_start))) {
        refuse(id, INVALID_REQUEST,
               server->is_shut_down ? "only `exit` may follow `shutdown`"
                                    : "`initialize` has come already");
    } else if (method && id) {
        json_t *result = answer(server, method, parameters, document);
        if (result)
            lsp_send(json_pack("{sO so}", "id", id, "result", result));
        else
            refuse(id, METHOD_NOT_FOUND, "osscand does not serve this method");
    } else if (method && server->is_initialised && !server->is_shut_down) {
        handle_notification(server, method, parameters, document);
    }
    server->is_ready |= server->is_initialised && annotation_is(method, "initialized");
    return !annotation_is(method, "exit");
}

int annotations_serve(const char *path) {
    g_autoptr(GHashTable) documents =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, document_free);
    g_autoptr(GString) pending = g_string_new(NULL);
    Server server = {.path = path, .documents = documents};
    for (bool is_running = true; is_running;) {
        g_autoptr(json_t) message = NULL;
        const StreamState state = lsp_receive(pending, &message);
        if (server.is_ready && !server.is_shut_down)
            reload_if_changed(&server);
        is_running = state == STREAM_MESSAGE ? handle(&server, message) : state == STREAM_IDLE;
    }
    g_clear_pointer(&server.remarks, g_array_unref);
    annotations_free(server.model);
    json_decref(server.client);
    return server.is_shut_down ? EXIT_SUCCESS : EXIT_FAILURE;
}
