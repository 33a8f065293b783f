/* The names that the annotation model's members are stored under. annotations.xsd must agree. */
#include "report/annotations/schema_table.h"

typedef Annotations AnnotationRoot;

static const SchemaMember ROOT_MEMBERS[] = {
    COUNT("version", Root, version),    TEXT("directory", Root, directory),
    CHILD("host", Root, host, MACHINE), CHILD("device", Root, device, MACHINE),
    CHILD("run", Root, run, RUN),       LIST("size", Root, sizes, SIZE),
    LIST("note", Root, notes, SITE),    CHILD("plan", Root, plan, PLAN),
    CHILD("patch", Root, patch, PATCH), LIST("file", Root, files, FILE),
};

static const SchemaMember SITE_MEMBERS[] = {
    TEXT("file", Site, file),
    COUNT("line", Site, line),
    COUNT("column", Site, column),
    TEXT("chain", Site, chain),
    CONTENT(Site),
};

static const SchemaMember CLAUSE_MEMBERS[] = {
    TEXT("kind", Clause, kind),
    TEXT("variable", Clause, variable),
    TEXT("operator", Clause, operation),
    TEXT("note", Clause, note),
};

static const SchemaMember ASSUMPTION_MEMBERS[] = {
    TEXT("kind", Assumption, kind),
    TEXT("status", Assumption, status),
    TEXT("evidence", Assumption, evidence),
    CONTENT(Assumption),
};

static const SchemaMember BLOCKER_MEMBERS[] = {
    TEXT("code", Blocker, code),
    COUNT("line", Blocker, line),
    NUMBER("distance", Blocker, distance),
    FLAG("proved", Blocker, is_proved),
    FLAG("minor", Blocker, is_minor),
    TEXT("fix", Blocker, fix),
    CONTENT(Blocker),
    LIST("site", Blocker, sites, SITE),
};

static const SchemaMember FINDING_MEMBERS[] = {
    TEXT("code", Finding, code),
    COUNT("line", Finding, line),
    COUNT("column", Finding, column),
    CONTENT(Finding),
};

static const SchemaMember PARALLELISM_MEMBERS[] = {
    TEXT("verdict", Parallelism, verdict),
    LIST("clause", Parallelism, clauses, CLAUSE),
    LIST("assumption", Parallelism, assumptions, ASSUMPTION),
    LIST("blocker", Parallelism, blockers, BLOCKER),
    LIST("finding", Parallelism, findings, FINDING),
};

static const SchemaMember QUANTITY_MEMBERS[] = {
    TEXT("name", Quantity, name),
    TEXT("formula", Quantity, formula),
    NUMBER("value", Quantity, value),
    TEXT("origin", Quantity, origin),
};

static const SchemaMember SIZE_MEMBERS[] = {
    TEXT("name", Size, name),
    TEXT("function", Size, function),
    NUMBER("value", Size, value),
    TEXT("origin", Size, origin),
};

static const SchemaMember ARRAY_MEMBERS[] = {
    TEXT("name", Array, name),
    NUMBER("footprint", Array, footprint),
    NUMBER("bytes-in", Array, bytes_in),
    NUMBER("bytes-out", Array, bytes_out),
};

static const SchemaMember TRAFFIC_MEMBERS[] = {
    TEXT("level", Traffic, level),
    NUMBER("bytes-per-iteration", Traffic, bytes_per_iteration),
    TEXT("method", Traffic, method),
    CONTENT(Traffic),
};

static const SchemaMember COUNTER_MEMBERS[] = {
    TEXT("name", Counter, name),
    NUMBER("value", Counter, value),
    TEXT("unit", Counter, unit),
    NUMBER("estimate", Counter, estimate),
};

static const SchemaMember MEASURED_MEMBERS[] = {
    TEXT("status", Measured, status),
    NUMBER("visits", Measured, visits),
    NUMBER("seconds", Measured, seconds),
    NUMBER("share", Measured, share),
    COUNT("threads", Measured, threads),
    TEXT("note", Measured, text),
    LIST("counter", Measured, counters, COUNTER),
};

static const SchemaMember PREDICTION_MEMBERS[] = {
    TEXT("host", Prediction, host),
    NUMBER("seconds", Prediction, seconds),
    TEXT("bound", Prediction, bound),
    COUNT("cores", Prediction, cores),
    NUMBER("roofline-seconds", Prediction, roofline_seconds),
    NUMBER("ecm-seconds", Prediction, ecm_seconds),
    COUNT("saturation-cores", Prediction, saturation_cores),
};

static const SchemaMember PROJECTION_MEMBERS[] = {
    TEXT("device", Projection, device),
    NUMBER("speedup", Projection, speedup),
    TEXT("bound", Projection, bound),
    NUMBER("seconds", Projection, seconds),
    NUMBER("transfer-seconds", Projection, transfer_seconds),
    NUMBER("speedup-alone", Projection, speedup_alone),
    NUMBER("parallel-iterations", Projection, parallel_iterations),
    TEXT("mapping", Projection, mapping),
};

static const SchemaMember ADVICE_MEMBERS[] = {
    TEXT("action", Advice, action),
    NUMBER("entries", Advice, entries),
    NUMBER("host-seconds", Advice, host_seconds),
    TEXT("origin", Advice, origin),
    NUMBER("share", Advice, share),
    NUMBER("work-share", Advice, work_share),
    NUMBER("device-seconds", Advice, device_seconds),
    NUMBER("saving-seconds", Advice, saving_seconds),
    CONTENT(Advice),
};

static const SchemaMember INSTANTIATION_MEMBERS[] = {
    TEXT("function", Instantiation, function),
    CHILD("parallelism", Instantiation, parallelism, PARALLELISM),
    LIST("quantity", Instantiation, quantities, QUANTITY),
};

static const SchemaMember LOOP_MEMBERS[] = {
    TEXT("id", Loop, id),
    TEXT("parent", Loop, parent),
    TEXT("function", Loop, function),
    TEXT("name", Loop, name),
    COUNT("line", Loop, line),
    COUNT("column", Loop, column),
    COUNT("end-line", Loop, end_line),
    COUNT("rank", Loop, rank),
    TEXT("fingerprint", Loop, fingerprint),
    CHILD("parallelism", Loop, parallelism, PARALLELISM),
    LIST("quantity", Loop, quantities, QUANTITY),
    LIST("size", Loop, sizes, SIZE),
    LIST("array", Loop, arrays, ARRAY),
    LIST("traffic", Loop, traffic, TRAFFIC),
    CHILD("measured", Loop, measured, MEASURED),
    CHILD("prediction", Loop, prediction, PREDICTION),
    CHILD("projection", Loop, projection, PROJECTION),
    CHILD("advice", Loop, advice, ADVICE),
    LIST("instantiation", Loop, instantiations, INSTANTIATION),
};

static const SchemaMember ERROR_MEMBERS[] = {
    COUNT("line", Error, line),
    COUNT("column", Error, column),
    TEXT("function", Error, function),
    CONTENT(Error),
};

static const SchemaMember ACCESS_MEMBERS[] = {
    TEXT("file", Access, file),
    COUNT("line", Access, line),
    COUNT("column", Access, column),
    TEXT("kind", Access, kind),
    FLAG("atomic", Access, is_atomic),
    TEXT("pattern", Access, pattern),
    NUMBER("stride-bytes", Access, stride_bytes),
    NUMBER("sectors", Access, sectors),
    CONTENT(Access),
};

static const SchemaMember LAUNCH_MEMBERS[] = {
    TEXT("file", Launch, file), COUNT("line", Launch, line),  TEXT("function", Launch, function),
    TEXT("grid", Launch, grid), TEXT("block", Launch, block),
};

static const SchemaMember KERNEL_MEMBERS[] = {
    TEXT("name", Kernel, name),
    COUNT("line", Kernel, line),
    COUNT("column", Kernel, column),
    COUNT("end-line", Kernel, end_line),
    LIST("quantity", Kernel, quantities, QUANTITY),
    LIST("access", Kernel, accesses, ACCESS),
    LIST("launch", Kernel, launches, LAUNCH),
};

static const SchemaMember FILE_MEMBERS[] = {
    TEXT("path", File, path),
    TEXT("sha256", File, sha256),
    LIST("error", File, errors, ERROR),
    LIST("loop", File, loops, LOOP),
    LIST("kernel", File, kernels, KERNEL),
};

static const SchemaMember MAP_MEMBERS[] = {
    TEXT("array", Map, array),
    TEXT("direction", Map, direction),
    NUMBER("bytes", Map, bytes),
};

static const SchemaMember UPDATE_MEMBERS[] = {
    TEXT("array", Update, array),   TEXT("direction", Update, direction),
    TEXT("cause", Update, cause),   TEXT("file", Update, file),
    COUNT("line", Update, line),    NUMBER("times", Update, times),
    NUMBER("bytes", Update, bytes), NUMBER("seconds", Update, seconds),
};

static const SchemaMember REGION_MEMBERS[] = {
    TEXT("file", Region, file),
    TEXT("function", Region, function),
    COUNT("line", Region, line),
    COUNT("end-line", Region, end_line),
    TEXT("around", Region, loop),
    NUMBER("entries", Region, entries),
    NUMBER("bytes-in", Region, bytes_in),
    NUMBER("bytes-out", Region, bytes_out),
    NUMBER("seconds", Region, seconds),
    LIST("map", Region, maps, MAP),
    LIST("update", Region, updates, UPDATE),
};

static const SchemaMember STEP_MEMBERS[] = {
    TEXT("kind", Step, kind),
    TEXT("file", Step, file),
    COUNT("line", Step, line),
    COUNT("column", Step, column),
    NUMBER("saving-seconds", Step, saving_seconds),
    NUMBER("speedup", Step, speedup),
    CONTENT(Step),
    LIST("site", Step, sites, SITE),
};

static const SchemaMember BREAK_EVEN_MEMBERS[] = {
    TEXT("size", BreakEven, size),           NUMBER("value", BreakEven, value),
    NUMBER("present", BreakEven, present),   TEXT("summary", BreakEven, text),
    LIST("point", BreakEven, points, POINT),
};

static const SchemaMember POINT_MEMBERS[] = {
    NUMBER("size", Point, size),
    NUMBER("speedup", Point, speedup),
};

static const SchemaMember PATH_MEMBERS[] = {
    TEXT("kind", Path, kind),         TEXT("name", Path, name),
    TEXT("function", Path, function), TEXT("file", Path, file),
    COUNT("line", Path, line),        NUMBER("visits", Path, visits),
    NUMBER("seconds", Path, seconds), LIST("path", Path, paths, PATH),
};

static const SchemaMember PLAN_MEMBERS[] = {
    TEXT("advice", Plan, advice),
    TEXT("baseline", Plan, baseline),
    COUNT("cores", Plan, cores),
    TEXT("origin", Plan, origin),
    NUMBER("host-seconds", Plan, host_seconds),
    NUMBER("planned-seconds", Plan, planned_seconds),
    NUMBER("kernel-seconds", Plan, kernel_seconds),
    NUMBER("transfer-seconds", Plan, transfer_seconds),
    NUMBER("startup-seconds", Plan, startup_seconds),
    NUMBER("speedup", Plan, speedup),
    NUMBER("speedup-low", Plan, speedup_low),
    NUMBER("speedup-high", Plan, speedup_high),
    NUMBER("steady-speedup", Plan, steady_speedup),
    NUMBER("all-cores-speedup", Plan, all_cores_speedup),
    NUMBER("speedup-after-fixes", Plan, speedup_after_fixes),
    TEXT("open-size", Plan, open_size),
    TEXT("summary", Plan, text),
    CHILD("break-even", Plan, break_even, BREAK_EVEN),
    LIST("data-region", Plan, regions, REGION),
    LIST("step", Plan, steps, STEP),
};

static const SchemaMember VARIANT_MEMBERS[] = {
    TEXT("shape", Variant, shape),       NUMBER("seconds", Variant, seconds),
    NUMBER("threads", Variant, threads), NUMBER("strided-share", Variant, strided_share),
    FLAG("chosen", Variant, is_chosen),
};

static const SchemaMember RULE_MEMBERS[] = {
    TEXT("name", Rule, name),
    TEXT("status", Rule, status),
    TEXT("code", Rule, code),
    TEXT("file", Rule, file),
    COUNT("line", Rule, line),
    TEXT("kernel", Rule, kernel),
    CONTENT(Rule),
    LIST("site", Rule, sites, SITE),
    LIST("variant", Rule, variants, VARIANT),
};

static const SchemaMember EDIT_MEMBERS[] = {
    TEXT("file", Edit, file),
    COUNT("offset", Edit, offset),
    COUNT("length", Edit, length),
    FLAG("creates", Edit, creates),
    CONTENT(Edit),
};

static const SchemaMember PATCH_MEMBERS[] = {
    TEXT("dialect", Patch, dialect),
    TEXT("subject", Patch, subject),
    NUMBER("speedup", Patch, speedup),
    NUMBER("moved-share", Patch, moved_share),
    NUMBER("launches", Patch, launches),
    NUMBER("bytes-to-device", Patch, bytes_to_device),
    NUMBER("bytes-to-host", Patch, bytes_to_host),
    TEXT("build", Patch, build),
    LIST("rule", Patch, rules, RULE),
    LIST("edit", Patch, edits, EDIT),
};

static const SchemaMember MACHINE_MEMBERS[] = {
    TEXT("name", Machine, name),
    TEXT("description", Machine, description),
    NUMBER("flops-per-second", Machine, flops_per_second),
    NUMBER("bytes-per-second", Machine, bytes_per_second),
};

static const SchemaMember RUN_MEMBERS[] = {
    TEXT("folder", Run, folder),     TEXT("command", Run, command),
    NUMBER("seconds", Run, seconds), COUNT("processes", Run, processes),
    COUNT("threads", Run, threads),  CHILD("gpu", Run, gpu, GPU),
    CHILD("mpi", Run, mpi, MPI),     LIST("path", Run, paths, PATH),
};

const SchemaElement *annotation_schema(AnnotationKind kind) {
    static const SchemaElement elements[] = {
        ELEMENT(ROOT, Root),
        ELEMENT(SITE, Site),
        ELEMENT(CLAUSE, Clause),
        ELEMENT(ASSUMPTION, Assumption),
        ELEMENT(BLOCKER, Blocker),
        ELEMENT(FINDING, Finding),
        ELEMENT(PARALLELISM, Parallelism),
        ELEMENT(QUANTITY, Quantity),
        ELEMENT(SIZE, Size),
        ELEMENT(ARRAY, Array),
        ELEMENT(TRAFFIC, Traffic),
        ELEMENT(COUNTER, Counter),
        ELEMENT(MEASURED, Measured),
        ELEMENT(PREDICTION, Prediction),
        ELEMENT(PROJECTION, Projection),
        ELEMENT(ADVICE, Advice),
        ELEMENT(INSTANTIATION, Instantiation),
        ELEMENT(LOOP, Loop),
        ELEMENT(ACCESS, Access),
        ELEMENT(LAUNCH, Launch),
        ELEMENT(KERNEL, Kernel),
        ELEMENT(ERROR, Error),
        ELEMENT(FILE, File),
        ELEMENT(MAP, Map),
        ELEMENT(UPDATE, Update),
        ELEMENT(REGION, Region),
        ELEMENT(STEP, Step),
        ELEMENT(BREAK_EVEN, BreakEven),
        ELEMENT(PLAN, Plan),
        ELEMENT(VARIANT, Variant),
        ELEMENT(RULE, Rule),
        ELEMENT(EDIT, Edit),
        ELEMENT(PATCH, Patch),
        ELEMENT(MACHINE, Machine),
        ELEMENT(RUN, Run),
        ELEMENT(POINT, Point),
        ELEMENT(PATH, Path),
    };
    if (kind >= ANNOTATION_MPI && kind <= ANNOTATION_MPI_WAIT)
        return mpi_schema(kind);
    return kind < G_N_ELEMENTS(elements) && elements[kind].size ? &elements[kind]
                                                                : gpu_schema(kind);
}
