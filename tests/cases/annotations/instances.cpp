struct Apart {
    static int at(int i) { return i; }
};
struct Together {
    static int at(int i) { return i - 1; }
};

template <class Index> void add(int n, double *a) {
    for (int i = 1; i < n; i++) /* pattern */
        a[i] = a[Index::at(i)] + 1;
}

void both(int n, double *a) {
    add<Apart>(n, a);
    add<Together>(n, a);
}
