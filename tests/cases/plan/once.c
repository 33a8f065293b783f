void add(int n, double *restrict y, const double *restrict x) {
    for (int i = 0; i < n; i++) /* add */
        y[i] += x[i];
}
