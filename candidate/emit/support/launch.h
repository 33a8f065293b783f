#ifdef OSS_HAS_DEVICES
/* The device's copy of a holder. It is kept between launches, and sent again if it would differ. */
typedef struct oss_mirror {
    oss_range range;
    char *there;
    char *seen, *image; /* the host's bytes when they were last looked at; and the device's */
    oss_range unsent;   /* offsets */
    unsigned long changes;
    struct oss_mirror *next;
} oss_mirror;

enum { oss_layouts_kept = 16 };

__attribute__((weak)) __thread struct oss_launches {
    oss_layout layouts[oss_layouts_kept], *current;
    size_t made;
    void *tree;          /* of oss_mirror, */
    oss_mirror *mirrors; /* and the same as a list */
} oss_launches;

static inline void oss_drop_mirrors(void) {
    oss_mirror *mirror;
    while ((mirror = oss_launches.mirrors)) {
        oss_launches.mirrors = mirror->next;
        oss_tdelete(mirror, &oss_launches.tree, oss_by_ends);
        oss_free_there(mirror->there, mirror->range.end - mirror->range.begin);
        free(mirror->seen);
        free(mirror);
        oss_table.changes++;
    }
}

/* A holder that has changed starts again from the host's bytes. */
static inline oss_mirror *oss_mirror_of(oss_range range) {
    const size_t bytes = range.end - range.begin;
    oss_mirror **found = (oss_mirror **)oss_tfind(&range, &oss_launches.tree, oss_by_ends);
    oss_mirror *mirror = found ? *found : (oss_mirror *)oss_surely(calloc(1, sizeof *mirror));
    if (found && memcmp(mirror->seen, (void *)range.begin, bytes) == 0)
        return mirror;
    if (!found) {
        mirror->range = range;
        mirror->there = (char *)oss_surely(oss_allocate_there(bytes));
        mirror->seen = (char *)oss_surely(malloc(2 * bytes));
        mirror->image = mirror->seen + bytes;
        mirror->next = oss_launches.mirrors;
        oss_surely(oss_tsearch(oss_launches.mirrors = mirror, &oss_launches.tree, oss_by_ends));
        oss_table.at_end = oss_drop_mirrors;
    }
    memcpy(mirror->seen, (void *)range.begin, bytes);
    memcpy(mirror->image, mirror->seen, bytes);
    mirror->unsent.begin = 0;
    mirror->unsent.end = bytes;
    mirror->changes++;
    return mirror;
}

/* A vector has pointers to its first element and beyond its last, and all of them move alike. */
static inline void oss_translate(oss_mirror *mirror, const oss_link *link, uintptr_t shift) {
    size_t at = link->slot - mirror->range.begin;
    const size_t end = at + link->slot_size;
    uintptr_t word;
    for (; at + sizeof word <= end; at += sizeof word) {
        memcpy(&word, mirror->seen + at, sizeof word);
        if (link->is_sought ? word != link->pointer : word < link->pointer)
            continue;
        word += shift;
        if (memcmp(mirror->image + at, &word, sizeof word) == 0)
            continue;
        memcpy(mirror->image + at, &word, sizeof word);
        if (!mirror->unsent.end || at < mirror->unsent.begin)
            mirror->unsent.begin = at;
        if (at + sizeof word > mirror->unsent.end)
            mirror->unsent.end = at + sizeof word;
        mirror->changes++;
    }
}

/* False if a use overlaps one that the kernel's own clause copies. */
static inline int oss_merge(oss_list *list) {
    oss_group *groups = OSS_ITEMS(oss_group, *list);
    size_t kept = 0, at;
    if (!list->count)
        return 1;
    qsort(groups, list->count, sizeof *groups, oss_by_ends);
    for (at = 1; at < list->count; at++) {
        oss_group *last = &groups[kept], *next = &groups[at];
        if (next->range.begin >= last->range.end) {
            groups[++kept] = *next;
            continue;
        }
        if (last->kind == oss_copies || next->kind == oss_copies)
            return 0;
        last->range.end = next->range.end > last->range.end ? next->range.end : last->range.end;
        last->kind = last->kind == oss_reads && next->kind == oss_reads ? oss_reads : oss_updates;
        last->flags |= next->flags;
    }
    list->count = kept + 1;
    return 1;
}

static inline oss_use oss_use_of(const oss_group *group) {
    return oss_section(group->kind, group->range.begin, 0,
                       (long)(group->range.end - group->range.begin), 1);
}

static inline int oss_is_array(const oss_group *group) {
    return group->kind != oss_copies && !(group->flags & oss_is_holder);
}

static inline oss_group *oss_group_at(const oss_layout *layout, uintptr_t address) {
    const oss_range key = {address, address + 1};
    return (oss_group *)bsearch(&key, layout->groups.items, layout->groups.count, sizeof(oss_group),
                                oss_by_range);
}

/* Gives each group its place on the device, and each mirror its pointers. */
static inline void oss_place(oss_layout *layout) {
    oss_group *first = OSS_ITEMS(oss_group, layout->groups), *end = first + layout->groups.count,
              *group;
    const oss_link *link = OSS_ITEMS(oss_link, oss_walk.links);
    size_t left = oss_walk.links.count;
    for (group = end; group-- != first;)
        if (!oss_is_array(group) || group->flags & oss_is_brief)
            oss_release(oss_use_of(group));
    for (group = first; group != end; group++)
        if (oss_is_array(group))
            oss_adopt(oss_use_of(group));
        else if (group->flags & oss_is_holder)
            group->there = oss_as_pointer((group->mirror = oss_mirror_of(group->range))->there);
    for (; left--; link++) {
        oss_group *holder = oss_group_at(layout, link->slot),
                  *target = oss_group_at(layout, link->target);
        if (!target->there)
            target->there = oss_address_there((char *)target->range.begin);
        if (holder && holder->mirror)
            oss_translate(holder->mirror, link, target->there - target->range.begin);
    }
    for (group = first; group != end; group++)
        group->changes = group->mirror ? group->mirror->changes : 0;
}

static inline int oss_same_uses(const oss_list *list, const oss_use *uses, size_t count) {
    const oss_use *old = OSS_ITEMS(oss_use, *list);
    size_t u;
    for (u = 0; u < count && list->count == count; u++)
        if (!oss_same(old[u], uses[u]) || old[u].kind != uses[u].kind ||
            old[u].slot != uses[u].slot || old[u].flags != uses[u].flags ||
            old[u].pointer != uses[u].pointer || old[u].size != uses[u].size)
            return 0;
    return list->count == count;
}

/* Whether each array is where it was, and each holder as it was. */
static inline int oss_still_holds(const oss_layout *layout) {
    const oss_group *group = OSS_ITEMS(oss_group, layout->groups),
                    *end = group + layout->groups.count;
    for (; group != end && layout->changes == 1 + oss_table.changes + oss_notes.changes; group++)
        if (!oss_is_array(group) &&
            (oss_holds(oss_use_of(group), oss_find(group->range.begin)) ||
             (group->mirror && oss_mirror_of(group->range)->changes != group->changes)))
            return 0;
    return layout->changes == 1 + oss_table.changes + oss_notes.changes;
}

static inline oss_layout *oss_layout_of(const oss_use *uses, size_t count, int must_be_apart) {
    oss_layout *layout = oss_launches.layouts, *end = layout + oss_layouts_kept;
    while (layout != end &&
           !(layout->must_be_apart == must_be_apart && oss_same_uses(&layout->uses, uses, count)))
        layout++;
    if (layout != end && oss_still_holds(layout))
        return layout;
    if (layout == end)
        layout = &oss_launches.layouts[oss_launches.made++ % oss_layouts_kept];
    layout->must_be_apart = must_be_apart;
    if (!oss_expand(layout, uses, count) || !oss_merge(&layout->groups))
        return NULL;
    oss_place(layout);
    layout->changes = 1 + oss_table.changes + oss_notes.changes;
    return layout;
}

static inline void oss_send_mirror(const oss_group *group) {
    oss_mirror *mirror = group->mirror;
    const oss_range unsent = mirror->unsent;
    if (unsent.end)
        oss_copy_to(mirror->there + unsent.begin, mirror->image + unsent.begin,
                    unsent.end - unsent.begin);
    mirror->unsent.end = 0;
    if (group->flags & oss_is_named)
        oss_associate(mirror->there, (char *)group->range.begin,
                      group->range.end - group->range.begin);
}

/* The host takes the bytes that the kernel has changed, and so keeps its own pointers. */
static inline void oss_fetch_mirror(oss_mirror *mirror) {
    const size_t bytes = mirror->range.end - mirror->range.begin;
    char *now = (char *)oss_surely(malloc(bytes)), *host = (char *)mirror->range.begin;
    size_t at;
    oss_copy_from(mirror->there, now, bytes);
    for (at = 0; at < bytes; at++) {
        if (now[at] != mirror->image[at])
            host[at] = mirror->seen[at] = mirror->image[at] = now[at];
    }
    free(now);
}

static inline int oss_launch(const oss_use *uses, size_t count, int must_be_apart) {
    const oss_layout *layout = oss_launches.current =
        oss_has_device() ? oss_layout_of(uses, count, must_be_apart) : NULL;
    size_t g;
    if (!layout)
        oss_release(oss_anything(oss_moves));
    for (g = 0; layout && g < layout->groups.count; g++) {
        const oss_group *group = &OSS_ITEMS(oss_group, layout->groups)[g];
        if (group->mirror)
            oss_send_mirror(group);
        if (!oss_is_array(group) || group->flags & oss_is_scratch)
            continue;
        if (group->kind != oss_overwrites)
            oss_refresh(oss_use_of(group), oss_on_device);
        if (group->kind != oss_reads)
            oss_mark(oss_use_of(group), oss_on_host);
    }
    return layout != NULL;
}

#define OSS_IS_LAUNCHED (oss_launches.current != NULL)

static inline void oss_finish(void) {
    const oss_layout *layout = oss_launches.current;
    size_t g;
    for (g = layout ? layout->groups.count : 0; g-- > 0;) {
        const oss_group *group = &OSS_ITEMS(oss_group, layout->groups)[g];
        if (group->mirror && group->flags & oss_is_named)
            oss_dissociate((char *)group->range.begin);
        if (group->mirror && group->kind != oss_reads)
            oss_fetch_mirror(group->mirror);
        if (group->flags & oss_is_brief)
            oss_release(oss_use_of(group));
    }
    if (!oss_table.is_keeping)
        oss_begin(0);
}
#else
#define OSS_IS_LAUNCHED 0
#define oss_launch(...) 0
#define oss_finish() ((void)0)
#endif
