/* A process's place in a parallel job, as mpirun, mpiexec or srun tell it. */
#ifndef OSS_JOB_H
#define OSS_JOB_H

#include <stdlib.h>

/* The rank, or -1 unless the job has several processes. */
static inline int oss_job_rank(void) {
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *rank = getenv(names[i][0]), *size = getenv(names[i][1]);
        if (rank && size && strtol(size, NULL, 10) > 1)
            return (int)strtol(rank, NULL, 10);
    }
    return -1;
}

#endif
