/* Succeeds if a target region really leaves the host. */
#include <omp.h>

int main(void) {
    int is_host = 1;
#pragma omp target map(from : is_host)
    is_host = omp_is_initial_device();
    return is_host;
}
