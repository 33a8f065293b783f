/* Finds the bytes that a datatype covers, by having MPI unpack ones into zeros. So every
 * constructor is understood, and the result is kept as an attribute of the type. */
#include "private.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_SPAN_BYTES = 1 << 28, MOST_PIECES = 1 << 20 };

static int layout_key;

bool list_grow(void **items, size_t count, size_t *room, size_t item_bytes) {
    void *larger = count < *room ? *items : realloc(*items, (2 * count + 4) * item_bytes);
    if (!larger) {
        module_out_of_memory();
        return false;
    }
    *room = count < *room ? *room : 2 * count + 4;
    *items = larger;
    return true;
}

static int free_layout(MPI_Datatype type, int key, void *layout, void *extra) {
    (void)type, (void)key, (void)extra;
    free(((Pieces *)layout)->items);
    free(layout);
    return MPI_SUCCESS;
}

void layouts_open(void) {
    PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, free_layout, &layout_key, NULL);
}

static void add_piece(Pieces *pieces, Piece piece) {
    if (pieces->count && pieces->items[pieces->count - 1].end == piece.begin)
        pieces->items[pieces->count - 1].end = piece.end;
    else
        (void)LIST_ADD(*pieces, piece);
}

static void scan(Pieces *layout, MPI_Datatype type, size_t size, MPI_Count first, size_t span) {
    char *ones = malloc(size), *zeros = calloc(1, span);
    int position = 0;
    if (ones && zeros)
        PMPI_Unpack(memset(ones, 1, size), (int)size, &position,
                    (void *)((uintptr_t)zeros - (uintptr_t)first), 1, type, MPI_COMM_SELF);
    for (const char *at = zeros, *end;
         position && (at = memchr(at, 1, span - (size_t)(at - zeros))); at = end) {
        end = memchr(at, 0, span - (size_t)(at - zeros));
        end = end ? end : zeros + span;
        add_piece(layout, (Piece){first + (at - zeros), first + (end - zeros)});
    }
    free(ones);
    free(zeros);
}

/* Of one item; NULL if memory has run out. */
static const Pieces *layout_of(MPI_Datatype type, size_t size, MPI_Count first, size_t span) {
    Pieces *layout = NULL;
    int is_known = 0;
    PMPI_Type_get_attr(type, layout_key, (void *)&layout, &is_known);
    if (is_known || !(layout = calloc(1, sizeof *layout)))
        return layout;
    scan(layout, type, size, first, span);
    PMPI_Type_set_attr(type, layout_key, layout);
    return layout;
}

Pieces layout_pieces(MPI_Count count, MPI_Datatype type) {
    MPI_Count size = 0, first = 0, span = 0, unused = 0, extent = 0;
    Pieces pieces = {0};
    if (count <= 0 || count > MOST_SPAN_BYTES)
        return pieces;
    PMPI_Type_size_x(type, &size);
    PMPI_Type_get_true_extent_x(type, &first, &span);
    PMPI_Type_get_extent_x(type, &unused, &extent);
    if (size <= 0 || size > MOST_SPAN_BYTES || extent < 0 || extent > MOST_SPAN_BYTES ||
        (count - 1) * extent + span > MOST_SPAN_BYTES)
        return pieces;
    if (size == span && (count == 1 || extent == size)) {
        add_piece(&pieces, (Piece){first, first + count * size});
        return pieces;
    }
    const Pieces *one = layout_of(type, (size_t)size, first, (size_t)span);
    for (MPI_Count item = 0; one && one->count * (size_t)count <= MOST_PIECES && item < count;
         item++)
        for (size_t p = 0; p < one->count; p++)
            add_piece(&pieces, (Piece){one->items[p].begin + item * extent,
                                       one->items[p].end + item * extent});
    return pieces;
}

bool memory_is_readable(const void *address) {
    const int saved = errno;
    char byte;
    const bool is_readable = process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1,
                                              &(struct iovec){(void *)address, 1}, 1, 0) == 1 ||
                             errno != EFAULT;
    errno = saved;
    return is_readable;
}
