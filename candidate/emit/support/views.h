/* For C++ that both the host and kernels run. The standard library's functions are the host's
 * alone, so such code reads a vector or an array through oss_view. */
#ifdef __cplusplus
#include <array>
#include <vector>

#if defined __CUDACC__ || defined __HIPCC__
#define OSS_HOST_DEVICE __host__ __device__
#else
#define OSS_HOST_DEVICE
#endif

template <class T> struct oss_elements {
    T *first, *beyond;
    OSS_HOST_DEVICE T &operator[](size_t index) const {
        return first[index];
    }
    OSS_HOST_DEVICE T &front() const {
        return first[0];
    }
    OSS_HOST_DEVICE T &back() const {
        return beyond[-1];
    }
    OSS_HOST_DEVICE T *data() const {
        return first;
    }
    OSS_HOST_DEVICE T *begin() const {
        return first;
    }
    OSS_HOST_DEVICE T *end() const {
        return beyond;
    }
    OSS_HOST_DEVICE size_t size() const {
        return (size_t)(beyond - first);
    }
    OSS_HOST_DEVICE bool empty() const {
        return beyond == first;
    }
};

/* In libstdc++ and libc++ a vector begins with these two pointers. */
template <class T> OSS_HOST_DEVICE oss_elements<T> oss_view(const std::vector<T> &vector) {
#if defined __CUDA_ARCH__ || defined __HIP_DEVICE_COMPILE__
    return {((T *const *)&vector)[0], ((T *const *)&vector)[1]};
#else
    return {(T *)vector.data(), (T *)vector.data() + vector.size()};
#endif
}

template <class T, size_t N>
OSS_HOST_DEVICE oss_elements<T> oss_view(const std::array<T, N> &array) {
    return {(T *)&array, (T *)&array + N};
}

template <class T> OSS_HOST_DEVICE T oss_min(T a, T b) {
    return b < a ? b : a;
}
template <class T> OSS_HOST_DEVICE T oss_max(T a, T b) {
    return a < b ? b : a;
}

template <class T, size_t N> OSS_HOST_DEVICE T oss_min(const T (&all)[N]) {
    T least = all[0];
    for (size_t at = 1; at < N; at++)
        least = oss_min(least, all[at]);
    return least;
}

template <class T, size_t N> OSS_HOST_DEVICE T oss_max(const T (&all)[N]) {
    T most = all[0];
    for (size_t at = 1; at < N; at++)
        most = oss_max(most, all[at]);
    return most;
}
#endif
