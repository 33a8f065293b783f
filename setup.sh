#!/usr/bin/env bash
# Installs what is missing on Debian or Ubuntu, and builds Offload Scout into build/bin.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

OLDEST_LLVM=19
BUILD_PACKAGES=(gcc g++ cmake ninja-build pkg-config libglib2.0-dev libjansson-dev libisl-dev
    libxml2-dev libhwloc-dev libdw-dev libpapi-dev libopenmpi-dev libotf2-trace-dev)
TEST_PACKAGES=(make python3-pytest python3-pytest-xdist python3-jsonschema libcmocka-dev
    libxml2-utils openmpi-bin otf2-tools opari2 libpomp2-dev gfortran patch time vim neovim
    dpkg-dev file groff-base locales libeigen3-dev automake meson bear git
    oclgrind pocl-opencl-icd ocl-icd-opencl-dev libmpich-dev mpich)

usage() {
    cat <<'END'
usage: ./setup.sh build [CMAKE OPTION...]    build the three programs into build/bin
       ./setup.sh demo                       build, then port examples/heat.c
       ./setup.sh test [PYTEST OPTION...]    build, then run the tests
Each first installs the packages that it needs and lacks, as root or with sudo.
END
}

fail() {
    echo "setup.sh: $*" >&2
    exit 1
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

apt_get() {
    local become=()
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get $*"
        become=(sudo)
    fi
    "${become[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" >&2
}

# One source of packages that cannot be reached need not stop the others.
refresh_lists() {
    [[ -n ${lists_are_fresh-} ]] || apt_get update || true
    lists_are_fresh=yes
}

install_missing() {
    local package missing=()
    command -v dpkg-query >/dev/null || return 0
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "setup.sh: installing ${missing[*]}" >&2
    refresh_lists
    apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        fail "could not install: ${missing[*]}"
}

# Reads package names, and prints the highest version among libclang's, if it is new enough.
newest_llvm() {
    sed -n 's/^libclang-\([0-9]*\)-dev\b.*/\1/p' | sort -n | tail -n 1 |
        awk -v oldest="$OLDEST_LLVM" '$1 >= oldest'
}

# Sets $llvm to the version that is installed, or else to the newest that can be.
choose_llvm() {
    llvm=
    if ! command -v dpkg-query >/dev/null; then
        echo "setup.sh: this is not Debian or Ubuntu, so nothing is installed. The build needs" \
            "the like of: libclang-$OLDEST_LLVM-dev ${BUILD_PACKAGES[*]}" >&2
        return
    fi
    llvm=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' |
        newest_llvm)
    [[ -z $llvm ]] || return 0
    refresh_lists
    llvm=$(apt-cache pkgnames libclang- | newest_llvm)
    [[ -n $llvm ]] || fail "this system offers no libclang $OLDEST_LLVM or later. Debian 12 and" \
        "Ubuntu 24.04 do; on an older one, add LLVM's own apt repository first."
}

install_for_tests() {
    install_missing "libclang-$llvm-dev" "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" \
        "clang-$llvm" "llvm-$llvm" "libomp-$llvm-dev" "libclang-rt-$llvm-dev" \
        "clang-tools-$llvm"
    ((llvm < 22)) || install_missing "liboffload-$llvm-dev"
    # gcc has its nvptx compiler on these architectures alone.
    [[ ! $HOSTTYPE =~ ^(x86_64|powerpc64le)$ ]] ||
        install_missing "gcc-$(gcc -dumpversion)-offload-nvptx"
    # For the test that builds a HIP patch.
    [[ $HOSTTYPE != x86_64 ]] ||
        install_missing hipcc libamdhip64-dev rocm-device-libs librocprim-dev
}

build() {
    install_missing "libclang-$llvm-dev" "${BUILD_PACKAGES[@]}"
    local generator=(-G Ninja)
    [[ ! -f build/CMakeCache.txt ]] || generator=()
    cmake -S . -B build "${generator[@]}" "$@" >&2
    cmake --build build --parallel "$(nproc)" >&2
}

# Prints a command as it would be typed, and runs it.
show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

demo() {
    PATH=$PWD/build/bin:$PATH
    rm -rf build/demo
    mkdir build/demo
    cp examples/heat.c build/demo
    cd build/demo
    show osscand port --build 'cc -O2 heat.c -o heat' --run './heat 2000 200' \
        --check './heat 100 5' --steps 20000
    printf '\nThe programs are in build/bin, and the example in build/demo.\n'
}

main() {
    case ${1-} in
    build)
        choose_llvm
        build "${@:2}"
        ;;
    demo)
        choose_llvm
        build
        demo
        ;;
    test)
        choose_llvm
        install_for_tests
        build
        /usr/bin/python3 -m pytest -q -n auto "${@:2}"
        ;;
    -h | --help | help)
        usage
        ;;
    *)
        usage >&2
        exit 2
        ;;
    esac
}

# .ci/run reads this file for its functions.
if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    main "$@"
fi
