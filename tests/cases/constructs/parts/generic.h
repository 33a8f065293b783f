/* Makes the function NAME for TYPE. */
static TYPE NAME(int n) {
    TYPE sum = 0;
#pragma omp parallel for reduction(+:sum)
    for (int i = 0; i < n; i++) sum += i;
    return sum;
}
#undef TYPE
#undef NAME
