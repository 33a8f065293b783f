/* Writes an archive's global definitions. Each comes after those that it refers to. */
#include "report/ossprof/otf2.h"
#include "report/ossprof/view.h"
#include "report/words.h"

#include <fnmatch.h>

typedef struct {
    const Archive *archive;
    OTF2_GlobalDefWriter *out;
    GHashTable *strings; /* to their numbers, plus 1 */
    OTF2_GroupRef group_count;
} Definer;

static Context *add_context(Archive *archive, const MpiStep *step, GPtrArray *list) {
    Context *context = g_new(Context, 1);
    *context = (Context){list->len,
                         context,
                         g_ptr_array_new(),
                         g_hash_table_new(NULL, NULL),
                         0,
                         step->kind == OSS_MPI_COMMUNICATOR && step->event.tag};
    g_ptr_array_add(list, context);
    g_hash_table_insert(archive->contexts, (gpointer)&step->event.context, context);
    return context;
}

/* Communicators come before the windows over them, and members by their place. */
static int by_kind_and_order(gconstpointer a, gconstpointer b) {
    const MpiStep *left = *(MpiStep *const *)a, *right = *(MpiStep *const *)b;
    return left->kind != right->kind ? COMPARE(left->kind, right->kind)
                                     : COMPARE(left->event.order, right->event.order);
}

void otf2_gather_contexts(Archive *archive) {
    g_autoptr(GPtrArray) steps = steps_sorted(
        archive->timeline, 1U << OSS_MPI_COMMUNICATOR | 1U << OSS_MPI_WINDOW, by_kind_and_order);
    for (guint i = 0; i < steps->len; i++) {
        MpiStep *step = steps->pdata[i];
        Context *context = g_hash_table_lookup(archive->contexts, &step->event.context);
        if (step->kind == OSS_MPI_WINDOW) {
            const Context *over = g_hash_table_lookup(archive->contexts, &step->event.order);
            if (!context && over)
                add_context(archive, step, archive->windows)->communicator = over->communicator;
            continue;
        }
        context = context ? context : add_context(archive, step, archive->communicators);
        gpointer rank = GINT_TO_POINTER(step_rank(step));
        if (step->process->source->has_mpi && !g_hash_table_contains(context->places, rank)) {
            g_ptr_array_add(context->members, step);
            g_hash_table_insert(
                context->places, rank,
                GUINT_TO_POINTER(context->members->len -
                                 (step->event.tag == 2 ? context->first_count : 0)));
            context->first_count += step->event.tag == 1;
        }
    }
}

/* Defines the string if it is new. */
static OTF2_StringRef string(const Definer *definer, const char *text) {
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(definer->strings, text));
    if (!number) {
        g_autofree char *visible = words_visible(text, false);
        number = g_hash_table_size(definer->strings) + 1;
        g_hash_table_insert(definer->strings, g_strdup(text), GUINT_TO_POINTER(number));
        OTF2_GlobalDefWriter_WriteString(definer->out, number - 1, visible);
    }
    return number - 1;
}

/* A process's devices are a group of their own, numbered after all processes. */
static void define_system(const Definer *definer) {
    const Timeline *timeline = definer->archive->timeline;
    OTF2_StringRef machine = string(definer, "machine"), node = string(definer, "node");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definer->out, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (guint i = 0; i < timeline->hosts->len; i++) {
        const TimelineHost *host = timeline->hosts->pdata[i];
        OTF2_GlobalDefWriter_WriteSystemTreeNode(definer->out, i + 1, string(definer, host->name),
                                                 node, 0);
    }
    for (guint i = 0; i < timeline->processes->len; i++) {
        const TimelineProcess *process = timeline->processes->pdata[i];
        g_autofree char *name = timeline_process_name(process);
        OTF2_GlobalDefWriter_WriteLocationGroup(
            definer->out, i, string(definer, name), OTF2_LOCATION_GROUP_TYPE_PROCESS,
            process->host->index + 1, OTF2_UNDEFINED_LOCATION_GROUP);
    }
    OTF2_LocationGroupRef devices = timeline->processes->len - 1;
    const TimelineProcess *owner = NULL;
    for (guint i = 0; i < definer->archive->locations->len; i++) {
        const Location *location = &g_array_index(definer->archive->locations, Location, i);
        if (location->is_on_device && owner != location->process) {
            owner = location->process;
            OTF2_GlobalDefWriter_WriteLocationGroup(
                definer->out, ++devices, string(definer, "devices"),
                OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, owner->host->index + 1, owner->index);
        }
        OTF2_GlobalDefWriter_WriteLocation(
            definer->out, location->self, string(definer, location->name),
            location->is_on_device ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                   : OTF2_LOCATION_TYPE_CPU_THREAD,
            location->event_count, location->is_on_device ? devices : location->process->index);
    }
}

/* The first pattern that matches "KIND NAME" counts. */
static OTF2_RegionRole role_of(const RunRegion *region) {
    static const struct {
        const char *pattern;
        OTF2_RegionRole role;
    } roles[] = {
        {"loop *", OTF2_REGION_ROLE_LOOP},
        {"user *", OTF2_REGION_ROLE_CODE},
        {"omp-parallel*", OTF2_REGION_ROLE_PARALLEL},
        {"omp-for*", OTF2_REGION_ROLE_LOOP},
        {"omp-sections *", OTF2_REGION_ROLE_SECTIONS},
        {"omp-section *", OTF2_REGION_ROLE_SECTION},
        {"omp-single *", OTF2_REGION_ROLE_SINGLE},
        {"omp-mas*", OTF2_REGION_ROLE_MASTER},
        {"omp-critical*", OTF2_REGION_ROLE_CRITICAL},
        {"omp-ordered*", OTF2_REGION_ROLE_ORDERED},
        {"omp-atomic*", OTF2_REGION_ROLE_ATOMIC},
        {"omp-barrier *", OTF2_REGION_ROLE_BARRIER},
        {"omp-implicit-barrier *", OTF2_REGION_ROLE_IMPLICIT_BARRIER},
        {"omp-taskwait *", OTF2_REGION_ROLE_TASK_WAIT},
        {"omp-task *", OTF2_REGION_ROLE_TASK},
        {"cuda-copy *", OTF2_REGION_ROLE_DATA_TRANSFER},
        {"mpi-p2p *", OTF2_REGION_ROLE_POINT2POINT},
        {"mpi-rma *", OTF2_REGION_ROLE_RMA},
        {"mpi-io *", OTF2_REGION_ROLE_FILE_IO},
        {"mpi-collective *arrier", OTF2_REGION_ROLE_BARRIER},
        {"mpi-collective *eighbor*", OTF2_REGION_ROLE_COLL_OTHER},
        {"mpi-collective *can", OTF2_REGION_ROLE_COLL_OTHER},
        {"mpi-collective *_*_scatter*", OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"mpi-collective MPI_*ll*", OTF2_REGION_ROLE_COLL_ALL2ALL},
        {"mpi-collective MPI_*ca*", OTF2_REGION_ROLE_COLL_ONE2ALL},
        {"mpi-collective *", OTF2_REGION_ROLE_COLL_ALL2ONE},
    };
    g_autofree char *words = g_strjoin(" ", region->kind, region->name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        if (fnmatch(roles[i].pattern, words, 0) == 0)
            return roles[i].role;
    return OTF2_REGION_ROLE_FUNCTION;
}

static OTF2_Paradigm paradigm_of(const char *kind) {
    return oss_kind_is_mpi(kind)             ? OTF2_PARADIGM_MPI
           : g_str_has_prefix(kind, "omp-")  ? OTF2_PARADIGM_OPENMP
           : g_str_has_prefix(kind, "cuda-") ? OTF2_PARADIGM_CUDA
           : strcmp(kind, "user") == 0       ? OTF2_PARADIGM_USER
                                             : OTF2_PARADIGM_COMPILER;
}

static void define_region(const Definer *definer, OTF2_RegionRef self, const Region *entry) {
    const RunRegion *region = entry->region;
    g_autofree char *label = region ? region_trace_name(region) : g_strdup(entry->name);
    OTF2_StringRef name = string(definer, label);
    OTF2_StringRef id = string(definer, region ? region->id : "");
    OTF2_StringRef file = string(definer, region ? region->path : "");
    bool moves_data = entry->work == OSS_WORK_COPY || entry->work == OSS_WORK_MIGRATION;
    if (region)
        OTF2_GlobalDefWriter_WriteRegion(definer->out, self, name, name, id, role_of(region),
                                         paradigm_of(region->kind), OTF2_REGION_FLAG_NONE, file,
                                         region->line, region->end_line);
    else
        OTF2_GlobalDefWriter_WriteRegion(definer->out, self, name, name, id,
                                         moves_data ? OTF2_REGION_ROLE_DATA_TRANSFER
                                                    : OTF2_REGION_ROLE_FUNCTION,
                                         entry->is_cuda ? OTF2_PARADIGM_CUDA : OTF2_PARADIGM_OPENMP,
                                         OTF2_REGION_FLAG_NONE, file, 0, 0);
}

static OTF2_GroupRef define_group(Definer *definer, OTF2_GroupType type, OTF2_Paradigm paradigm,
                                  uint32_t count, const uint64_t *members) {
    OTF2_GlobalDefWriter_WriteGroup(definer->out, definer->group_count, string(definer, ""), type,
                                    paradigm, OTF2_GROUP_FLAG_NONE, count, members);
    return definer->group_count++;
}

/* One group lists every location of a thread, and each team refers to places in that list. */
static void define_teams(Definer *definer) {
    const Archive *archive = definer->archive;
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(uint64_t));
    g_autofree uint64_t *first_place = g_new(uint64_t, archive->timeline->processes->len);
    for (guint p = 0; archive->teams->len && p < archive->timeline->processes->len; p++) {
        const TimelineProcess *process = archive->timeline->processes->pdata[p];
        first_place[p] = threads->len;
        for (guint t = 0; t < process->source->threads->len; t++)
            g_array_append_vals(threads, &(uint64_t){location_of(process, t)}, 1);
    }
    if (threads->len)
        define_group(definer, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_OPENMP, threads->len,
                     (const uint64_t *)threads->data);
    for (guint i = 0; i < archive->teams->len; i++) {
        gsize bytes = 0;
        const uint64_t *members = g_bytes_get_data(archive->teams->pdata[i], &bytes);
        const uint32_t count = (uint32_t)(bytes / sizeof *members);
        g_autofree uint64_t *places = g_new(uint64_t, count);
        for (uint32_t m = 0; m < count; m++)
            places[m] = first_place[(uint32_t)members[m]] + (members[m] >> 32);
        g_autofree char *name = g_strdup_printf("team %u", i);
        const OTF2_GroupRef group =
            define_group(definer, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_OPENMP, count, places);
        OTF2_GlobalDefWriter_WriteComm(definer->out, archive->communicators->len + i,
                                       string(definer, name), group, OTF2_UNDEFINED_COMM,
                                       OTF2_COMM_FLAG_NONE);
    }
}

/* Group 0 lists a location for each rank, and the others refer to places in that list. */
static void define_contexts(Definer *definer) {
    const Archive *archive = definer->archive;
    const GPtrArray *processes = archive->timeline->processes;
    g_autofree uint64_t *members = g_new(uint64_t, processes->len),
                        *places = g_new0(uint64_t, processes->len);
    uint32_t count = 0;
    for (guint i = 0; i < processes->len; i++) {
        places[i] = count;
        members[count] = i;
        count += ((const TimelineProcess *)processes->pdata[i])->source->has_mpi;
    }
    if (count)
        define_group(definer, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, count, members);
    for (guint i = 0; i < archive->communicators->len; i++) {
        const Context *context = archive->communicators->pdata[i];
        const GPtrArray *joins = context->members;
        for (guint j = 0; j < joins->len; j++)
            members[j] = places[((const MpiStep *)joins->pdata[j])->process->index];
        g_autofree char *name =
            i ? g_strdup_printf("communicator %u", i) : g_strdup("MPI_COMM_WORLD");
        const uint32_t first = context->is_inter ? context->first_count : joins->len;
        const OTF2_StringRef label = string(definer, name);
        const OTF2_GroupRef group =
            define_group(definer, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, first, members);
        if (context->is_inter)
            OTF2_GlobalDefWriter_WriteInterComm(definer->out, i, label, group,
                                                define_group(definer, OTF2_GROUP_TYPE_COMM_GROUP,
                                                             OTF2_PARADIGM_MPI, joins->len - first,
                                                             members + first),
                                                OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
        else
            OTF2_GlobalDefWriter_WriteComm(definer->out, i, label, group, OTF2_UNDEFINED_COMM,
                                           OTF2_COMM_FLAG_NONE);
    }
    for (guint i = 0; i < archive->windows->len; i++) {
        g_autofree char *name = g_strdup_printf("window %u", i);
        OTF2_GlobalDefWriter_WriteRmaWin(
            definer->out, i, string(definer, name),
            ((const Context *)archive->windows->pdata[i])->communicator->self,
            OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    }
}

static void define_attribute(const Definer *definer, OTF2_AttributeRef self, const char *name,
                             const char *meaning) {
    OTF2_StringRef first = string(definer, name);
    OTF2_GlobalDefWriter_WriteAttribute(definer->out, self, first, string(definer, meaning),
                                        OTF2_TYPE_UINT64);
}

void otf2_write_definitions(const Archive *archive) {
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Definer definer = {archive, OTF2_Archive_GetGlobalDefWriter(archive->archive), strings, 0};
    OTF2_GlobalDefWriter_WriteClockProperties(definer.out, 1000000000, 0, archive->last_time + 1,
                                              archive->timeline->start_realtime_ns);
    OTF2_GlobalDefWriter_WriteParadigm(definer.out, OTF2_PARADIGM_MPI, string(&definer, "MPI"),
                                       OTF2_PARADIGM_CLASS_PROCESS);
    OTF2_GlobalDefWriter_WriteParadigm(definer.out, OTF2_PARADIGM_OPENMP,
                                       string(&definer, "OpenMP"),
                                       OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
    OTF2_GlobalDefWriter_WriteParadigm(definer.out, OTF2_PARADIGM_CUDA, string(&definer, "CUDA"),
                                       OTF2_PARADIGM_CLASS_ACCELERATOR);
    define_attribute(&definer, CORRELATION_ATTRIBUTE, "correlation",
                     "Shared by a call and the work that it caused");
    define_attribute(&definer, BYTES_ATTRIBUTE, "bytes", "Copied, set or allocated");
    define_system(&definer);
    for (guint i = 0; i < archive->regions->len; i++)
        define_region(&definer, i, &g_array_index(archive->regions, Region, i));
    define_contexts(&definer);
    define_teams(&definer);
}
