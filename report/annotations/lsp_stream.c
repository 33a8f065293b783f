/* The framing of the language server protocol: a Content-Length header, then that much JSON. */
#include "report/annotations/lsp.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WAIT_MILLISECONDS = 300, HEADER_LIMIT_BYTES = 8192, MESSAGE_LIMIT_MIB = 256 };

static StreamState take_message(GString *pending, json_t **message) {
    static const char field[] = "content-length:";
    const char *end = memmem(pending->str, MIN(pending->len, HEADER_LIMIT_BYTES), "\r\n\r\n", 4);
    if (!end && pending->len < HEADER_LIMIT_BYTES)
        return STREAM_IDLE;
    g_autofree char *header = g_ascii_strdown(pending->str, end ? end - pending->str : 0);
    const char *length_text = strstr(header, field);
    const guint64 length =
        length_text ? g_ascii_strtoull(length_text + strlen(field), NULL, 10) : G_MAXUINT64;
    if (!end || length > (guint64)MESSAGE_LIMIT_MIB << 20) {
        fprintf(stderr, "osscand: a message needs a Content-Length of at most %d MiB\n",
                MESSAGE_LIMIT_MIB);
        return STREAM_ENDED;
    }
    const size_t start = (size_t)(end - pending->str) + 4;
    if (pending->len < start + length)
        return STREAM_IDLE;
    /* An editor may pass on the stray bytes of a Latin-1 file. */
    g_autofree char *body = g_utf8_make_valid(pending->str + start, (gssize)length);
    *message = json_loads(body, JSON_ALLOW_NUL, NULL);
    g_string_erase(pending, 0, (gssize)(start + length));
    return STREAM_MESSAGE;
}

StreamState lsp_receive(GString *pending, json_t **message) {
    StreamState state;
    while ((state = take_message(pending, message)) == STREAM_IDLE) {
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, WAIT_MILLISECONDS) <= 0)
            break;
        char bytes[1 << 16];
        const ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
        if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN))
            return STREAM_ENDED;
        g_string_append_len(pending, bytes, MAX(count, 0));
    }
    return state;
}

void lsp_send(json_t *message) {
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    g_autoptr(GString) text = json_to_text(message, JSON_COMPACT);
    json_decref(message);
    printf("Content-Length: %zu\r\n\r\n%s", text->len, text->str);
    fflush(stdout);
}
