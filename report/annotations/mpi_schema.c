/* The names that the members of mpi.h are stored under. annotations.xsd must agree. */
#include "report/annotations/mpi.h"
#include "report/annotations/schema_table.h"

static const SchemaMember MPI_MEMBERS[] = {
    TEXT("summary", Mpi, summary),
    COUNT("ranks", Mpi, rank_count),
    COUNT("block-size", Mpi, block_size),
    NUMBER("slowest-rank", Mpi, slowest_rank),
    LIST("rank", Mpi, ranks, MPI_RANK),
    LIST("link", Mpi, links, MPI_LINK),
    LIST("spread", Mpi, spreads, MPI_SPREAD),
    LIST("wait", Mpi, waits, MPI_WAIT),
    LIST("pattern", Mpi, patterns, MPI_PATTERN),
};

static const SchemaMember MPI_RANK_MEMBERS[] = {
    NUMBER("number", MpiRank, rank),
    TEXT("host", MpiRank, host),
    NUMBER("seconds", MpiRank, seconds),
    NUMBER("mpi-seconds", MpiRank, mpi_seconds),
};

static const SchemaMember MPI_LINK_MEMBERS[] = {
    NUMBER("from", MpiLink, from),
    NUMBER("to", MpiLink, to),
    NUMBER("messages", MpiLink, messages),
    NUMBER("bytes", MpiLink, bytes),
};

static const SchemaMember MPI_SPREAD_MEMBERS[] = {
    TEXT("kind", MpiSpread, kind),
    TEXT("name", MpiSpread, name),
    TEXT("function", MpiSpread, function),
    TEXT("file", MpiSpread, file),
    COUNT("line", MpiSpread, line),
    NUMBER("min-seconds", MpiSpread, min_seconds),
    NUMBER("mean-seconds", MpiSpread, mean_seconds),
    NUMBER("max-seconds", MpiSpread, max_seconds),
    NUMBER("slowest-rank", MpiSpread, slowest_rank),
};

static const SchemaMember MPI_WAIT_MEMBERS[] = {
    TEXT("kind", MpiWait, kind),
    TEXT("name", MpiWait, name),
    TEXT("file", MpiWait, file),
    COUNT("line", MpiWait, line),
    NUMBER("rank", MpiWait, rank),
    NUMBER("count", MpiWait, count),
    NUMBER("seconds", MpiWait, seconds),
    NUMBER("cause-rank", MpiWait, cause_rank),
    TEXT("cause-name", MpiWait, cause_name),
    TEXT("cause-file", MpiWait, cause_file),
    COUNT("cause-line", MpiWait, cause_line),
};

static const SchemaMember MPI_PATTERN_MEMBERS[] = {
    TEXT("name", MpiPattern, name),         TEXT("description", MpiPattern, description),
    TEXT("remark", MpiPattern, remark),     FLAG("halo", MpiPattern, is_halo),
    FLAG("near", MpiPattern, is_near),      NUMBER("ranks", MpiPattern, ranks),
    NUMBER("repeats", MpiPattern, repeats), NUMBER("messages", MpiPattern, message_count),
    NUMBER("bytes", MpiPattern, bytes),     NUMBER("seconds", MpiPattern, seconds),
    LIST("site", MpiPattern, sites, SITE),  LIST("message", MpiPattern, messages, MPI_MESSAGE),
};

static const SchemaMember MPI_MESSAGE_MEMBERS[] = {
    NUMBER("from", MpiMessage, from), NUMBER("to", MpiMessage, to),
    NUMBER("sent", MpiMessage, sent), NUMBER("received", MpiMessage, received),
    TEXT("fit", MpiMessage, fit),
};

const SchemaElement *mpi_schema(AnnotationKind kind) {
    static const SchemaElement elements[] = {
        ELEMENT(MPI, Mpi),
        ELEMENT(MPI_RANK, MpiRank),
        ELEMENT(MPI_LINK, MpiLink),
        ELEMENT(MPI_SPREAD, MpiSpread),
        ELEMENT(MPI_WAIT, MpiWait),
        ELEMENT(MPI_PATTERN, MpiPattern),
        ELEMENT(MPI_MESSAGE, MpiMessage),
    };
    return &elements[kind];
}
