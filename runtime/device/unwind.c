/* Takes the calling thread's stack at a small part of the cost of unwinding it.
 *
 * Unwinding takes about as long as a launch, so it is done once for each stack, and tells where on
 * the stack each return address lies. The innermost one's place is fixed. Given its value, so is
 * the size of the next frame and the next one's place, and so on. So a thread keeps a tree of
 * places and values, and knows a stack again by one load for each frame. A frame of varying size
 * leads to a place with some other value, and so to unwinding again. */
#include "private.h"

#include <pthread.h>
#include <stdlib.h>
#include <unwind.h>

enum { MAX_STEPS = 4096, MAX_FRAME_WORDS = 1 << 16 };

typedef struct {
    uintptr_t value;
    uint32_t words;        /* up from unwind_stack's frame */
    uint32_t stack;        /* in the last step of one */
    uint16_t child, other; /* 0 for none */
} Step;

typedef struct {
    uintptr_t low, high; /* of the thread's stack */
    unsigned count;
    Step steps[MAX_STEPS]; /* the first is the root */
} Tree;

typedef struct {
    const uintptr_t *base;
    unsigned count;
    uintptr_t returns[MAX_FRAMES];
    const uintptr_t *tops[MAX_FRAMES]; /* of the frame that returns there */
} Walk;

static pthread_key_t tree_key;
static bool has_key;

static void make_key(void) {
    has_key = pthread_key_create(&tree_key, free) == 0;
}

static Tree *own_tree(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    Tree *tree = has_key ? pthread_getspecific(tree_key) : NULL;
    if (tree || !has_key || !(tree = calloc(1, sizeof *tree)))
        return tree;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low = NULL;
        size_t bytes = 0;
        pthread_attr_getstack(&attributes, &low, &bytes);
        pthread_attr_destroy(&attributes);
        tree->low = (uintptr_t)low;
        tree->high = tree->low + bytes;
    }
    tree->count = 1;
    pthread_setspecific(tree_key, tree);
    return tree;
}

__attribute__((no_sanitize_address)) static uint32_t recognise(const Tree *tree,
                                                               const uintptr_t *base) {
    size_t words = (tree->high - (uintptr_t)base) / sizeof *base;
    for (unsigned at = tree->steps[0].child; at;) {
        const Step *step = &tree->steps[at];
        bool matches = step->words < words && base[step->words] == step->value;
        if (matches && step->stack)
            return step->stack;
        at = matches ? step->child : step->other;
    }
    return 0;
}

/* At each frame, the unwinder gives the address that returns into it and the top of the last. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data) {
    Walk *walk = data;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as integers */
    const uintptr_t *top = (const uintptr_t *)_Unwind_GetCFA(context);
    uintptr_t address = _Unwind_GetIP(context);
    if (address && top > walk->base) {
        walk->returns[walk->count] = address;
        walk->tops[walk->count++] = top;
    }
    return walk->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* x86-64 keeps the return address at the top of a frame, and Arm anywhere within it. */
__attribute__((no_sanitize_address)) static const uintptr_t *place_of(const Walk *walk,
                                                                      unsigned frame) {
    const uintptr_t *bottom = frame ? walk->tops[frame - 1] : walk->base;
    if (walk->tops[frame] - bottom > MAX_FRAME_WORDS)
        bottom = walk->tops[frame] - MAX_FRAME_WORDS;
    for (const uintptr_t *place = walk->tops[frame]; place-- > bottom;)
        if (*place == walk->returns[frame])
            return place;
    return NULL;
}

static void remember(Tree *tree, const Walk *walk, uint32_t stack) {
    if (tree->count + walk->count > MAX_STEPS) {
        tree->count = 1;
        tree->steps[0].child = 0;
    }
    Step *parent = tree->steps;
    for (unsigned frame = 0; frame < walk->count; frame++) {
        const uintptr_t *place =
            (uintptr_t)walk->tops[frame] <= tree->high ? place_of(walk, frame) : NULL;
        if (!place)
            return;
        Step step = {*place, (uint32_t)(place - walk->base), .other = parent->child};
        unsigned at = parent->child;
        while (at && (tree->steps[at].value != step.value || tree->steps[at].words != step.words))
            at = tree->steps[at].other;
        if (!at) {
            at = parent->child = (uint16_t)tree->count++;
            tree->steps[at] = step;
        }
        parent = &tree->steps[at];
    }
    parent->stack = stack;
}

__attribute__((noinline)) uint32_t unwind_stack(void) {
    const uintptr_t *base = __builtin_frame_address(0);
    Tree *tree = own_tree();
    if (tree && ((uintptr_t)base < tree->low || (uintptr_t)base >= tree->high))
        tree = NULL; /* on a coroutine's stack, whose end is not known */
    uint32_t stack = tree ? recognise(tree, base) : 0;
    if (stack)
        return stack;
    Walk walk = {.base = base};
    _Unwind_Backtrace(add_frame, &walk);
    uintptr_t calls[MAX_FRAMES];
    for (unsigned i = 0; i < walk.count; i++)
        calls[i] = walk.returns[i] - 1;
    stack = walk.count ? site_stack(calls, walk.count) : 0;
    if (tree && stack)
        remember(tree, &walk, stack);
    return stack;
}
