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

const SchemaElement *mpi_schema(AnnotationKind kind) {
    static const SchemaElement elements[] = {
        ELEMENT(MPI, Mpi),          ELEMENT(MPI_RANK, MpiRank),
        ELEMENT(MPI_LINK, MpiLink), ELEMENT(MPI_SPREAD, MpiSpread),
        ELEMENT(MPI_WAIT, MpiWait),
    };
    return &elements[kind];
}
