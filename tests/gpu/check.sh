#!/usr/bin/env bash
# Checks measuring and patches on a real GPU, and measures that GPU. It needs a C compiler and the CUDA
# toolkit, and builds what it runs from the sources, so nothing has to be installed or configured first.
#
#     tests/gpu/check.sh [CHECK...]     the checks are those of CHECKS below
#
# CC and NVCC name the compilers, NVCC_FLAGS replaces -arch=native, and OFFLOAD_CC is a command that
# builds OpenMP target code. What is worth keeping goes to RESULTS, by default ./gpu-check. A failure
# stops only its own check, and all ends within CHECK_SECONDS, by default 290. The status is 1 if a
# check fails.
set -Eeuo pipefail
export LC_ALL=C
CHECKS=(device counts times records counters stalls kernels examples cost patch)
MOST_SECONDS_EACH=90
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cc=${CC:-cc}
nvcc=$(command -v "${NVCC:-nvcc}" || echo "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc")
read -ra nvcc_flags <<<"${NVCC_FLAGS:--arch=native}"

say() {
    printf '%-5s %s\n' "$1" "${*:2}"
    [[ $1 != FAIL ]] || echo >>"$SCRATCH/failures"
}

# judge CONDITION WORDS...: the condition is awk's.
judge() {
    if awk "BEGIN { exit !($1) }"; then say ok "${@:2}"; else say FAIL "${@:2}"; fi
}

# The folder of the toolkit that holds this file. nvcc is asked, since it may be a script elsewhere.
folder_of() {
    local toolkit folder
    toolkit=$(dirname "$("$nvcc" --dryrun x.o 2>&1 | sed -n 's/^.. _HERE_=//p')")
    for folder in "$toolkit"/{,extras/CUPTI/,targets/*/}{include,lib64,lib} /usr/{include,lib/*-linux-gnu}; do
        [[ ! -e $folder/$1 ]] || { echo "$folder"; return; }
    done
    echo "check.sh: the CUDA toolkit of $nvcc has no $1" >&2
    return 1
}

library() {
    "$cc" -std=c11 -O2 -D_GNU_SOURCE -fPIC -shared -pthread -I"$root/include" -L. "${@:2}" \
        -ldl -Wl,-z,nodelete,-rpath,"$PWD" -o "lib$1.so"
}

# Once, for the first check that needs it.
build() {
    [[ ! -e built ]] || return 0
    local headers libraries source core=() module=() counters=counters
    headers=$(folder_of cupti.h)
    libraries=$(folder_of libcupti.so)
    local cupti=(-isystem "$headers" -isystem "$(folder_of cuda.h)" -isystem . -L"$libraries" -lcupti
        "-Wl,-rpath,$libraries")
    touch string # which cupti_profiler_host.h includes
    for source in "$root"/runtime/*.c; do
        [[ $source == */preload.c ]] || core+=("$source")
    done
    [[ -e $headers/cupti_range_profiler.h ]] || counters=counters_absent
    for source in "$root"/runtime/cupti/*.c; do
        [[ $source == */counters*.c ]] || module+=("$source")
    done
    library ossrt "${core[@]}" -Wl,--version-script="$root/runtime/exports.map"
    library ossrt-device "$root"/runtime/device/*.c -lossrt
    library ossrt-cupti "${module[@]}" "$root/runtime/cupti/$counters.c" -lossrt-device -lossrt "${cupti[@]}"
    library bare "$root/tests/gpu/bare.c" "${cupti[@]}"
    library capture "$root/tests/gpu/capture.c" "${cupti[@]}"
    "$cc" -I"$root/include" "$root/tests/gpu/dump.c" -o dump
    "$nvcc" -O2 -g -lineinfo "$root/tests/gpu/workload.cu" "${nvcc_flags[@]}" -o injected &
    "$nvcc" -O2 -DPROBES -I"$root/include" "$root/tests/gpu/workload.cu" "${nvcc_flags[@]}" \
        -L. -lossrt -Xlinker -rpath="$PWD" -o probed
    wait $!
    touch built
}

# measure NAME PROGRAM [VARIABLE=VALUE...]: leaves what the program printed in NAME.out, messages in
# NAME.err, and the records in NAME.txt, where each place is a line of workload.cu.
measure() {
    local name=$1 program=$PWD/$2 what a b c places injection=()
    [[ ! -e $name.txt ]] || return 0
    build
    [[ $2 == probed ]] || injection=("CUDA_INJECTION64_PATH=$PWD/libossrt-cupti.so")
    env OSS_OUTPUT="$name.run" "${injection[@]}" "${@:3}" "$program" >"$name.out" 2>"$name.err" ||
        say FAIL "$name: the program failed: $(cat "$name.err")"
    ./dump "$name.run"/*.ossp "$program" | while read -r what a b c places; do
        # shellcheck disable=SC2086 # one address to a word
        [[ $places != 0x* ]] ||
            places=$(addr2line -i -e "$program" $places | sed -n 's/.*workload\.cu:\([0-9]*\).*/\1/p' | xargs)
        echo "$what $a $b $c $places"
    done >"$name.txt" || say FAIL "$name: there is no profile"
}

# total NAME WHAT COLUMN [LINE]
total() {
    awk -v what="$2" -v column="$3" -v line="${4-}" '
        $1 == what { here = line == ""; for (i = 5; i <= NF; i++) here += $i == line }
        $1 == what && here { sum += $(column + 1) }
        END { printf "%.0f\n", sum }' "$1.txt"
}

compare_counts() {
    local line what count bytes found
    while read -r line what count bytes; do
        [[ -n $bytes ]] || continue
        found="$(total "$1" "$what" 1 "$line") $(total "$1" "$what" 2 "$line")"
        judge "\"$found\" == \"$count $bytes\"" "$1: line $line, $what: count and bytes are $found, of $count $bytes"
    done <"$1.out"
}

check_counts() {
    local name
    for name in injected probed; do
        measure "$name" "$name"
        [[ ! -s $name.err ]] || say FAIL "$name: $(cat "$name.err")"
        compare_counts "$name"
        judge "$(total "$name" lost 1) + $(total "$name" lost 2) + $(total "$name" lost 3) == 0" \
            "$name: no record is dropped, late or untimed"
    done
    judge "$(total injected waiting 1) > 0" "the host's waiting overlaps the kernels, on one clock"
    judge "$(grep -c '^occupancy 0.00' injected.txt || true) == 0" "every kernel has its occupancy"
    if grep -q '^migration-to-device' injected.txt; then
        say ok "unified memory: $(total injected migration-to-device 2) bytes migrated"
    else
        say skip "unified memory: this platform reports no migrations"
    fi
}

check_times() {
    local line events ours
    measure injected injected
    read -r line _ events < <(grep events injected.out) || return 0
    ours=$(total injected kernel 3 "$line")
    judge "$ours >= 0.95 * $events && $ours <= 1.05 * $events" "kernels take $ours ns, and $events by CUDA events (5% allowed)"
}

# The least of several runs of each, in turns.
check_cost() {
    local way
    build
    for _ in 1 2 3 4 5; do
        CUDA_INJECTION64_PATH=$PWD/libbare.so ./injected launch >>bare.ns
        OSS_OUTPUT=cost.run CUDA_INJECTION64_PATH=$PWD/libossrt-cupti.so ./injected launch >>injected.ns
        OSS_OUTPUT=cost.run ./probed launch >>probed.ns
    done
    local bare ours
    bare=$(sort -n bare.ns | head -n 1)
    for way in injected probed; do
        ours=$(sort -n "$way.ns" | head -n 1)
        judge "$ours <= 1.2 * $bare" "$way: a launch takes $ours ns, and $bare under bare CUPTI (1.2 times allowed)"
    done
}

# True, after a line about it, if this machine or toolkit does not allow the mode.
is_refused() {
    grep -q 'may not profile\|need Offload Scout to be built' "$1.err" && say skip "$1: $(cat "$1.err")"
}

check_counters() {
    local line flops
    measure counters probed OSS_GPU=counters
    ! is_refused counters || return 0
    [[ ! -s counters.err ]] || say FAIL "counters: $(cat counters.err)"
    compare_counts counters
    read -r line _ flops < <(grep flops counters.out) || return 0
    judge "$(total counters counters 1 "$line") == 3 * $flops" \
        "three launches count $(total counters counters 1 "$line") flops, of 3 x $flops"
    local passes
    passes=$(awk '$1 == "counters" { print $3; exit }' counters.txt)
    judge "${passes:-0} > 0 && ${passes:-0} <= 4" "the counters take $passes passes"
}

check_stalls() {
    local line
    measure stalls injected OSS_GPU=stalls
    ! is_refused stalls || return 0
    [[ ! -s stalls.err ]] || say FAIL "stalls: $(cat stalls.err)"
    line=$(grep -n 'value = fma' "$root/tests/gpu/workload.cu" | cut -d: -f1)
    judge "$(total stalls stall 1 "$line") > 0.2 * $(total stalls stall 1)" \
        "$(total stalls stall 1 "$line") of $(total stalls stall 1) samples are on the busy line"
}

check_examples() {
    local name
    "$cc" -O2 "$root/examples/heat.c" -o heat-host
    for name in heat streams; do
        "$nvcc" -O2 "$root/examples/$name.cu" "${nvcc_flags[@]}" -o "$name"
        measure "$name" "$name"
        judge "\"$(cat "$name.out")\" == \"$("./$name")\"" "$name.cu prints the same when it is measured"
    done
    judge "\"$(cat heat.out)\" == \"$(./heat-host)\"" "heat.cu prints what heat.c does"
    judge "$(total streams kernel 1) == 64 && $(total heat kernel 1) == 200" "the examples' launches are all there"
}

check_device() {
    cp "$root/candidate/model/calibrate.ptx" .
    "$cc" -O2 -I"$root" "$root/tests/gpu/calibrate.c" "$root/candidate/model/calibrate_device.c" -ldl -lm -o calibrate
    if ./calibrate >device.json 2>device.err; then
        cp device.json "$RESULTS"
        say ok "the GPU's machine file is $RESULTS/device.json"
    else
        say FAIL "device: $(cat device.err)"
    fi
}

check_records() {
    build
    LD_PRELOAD=$PWD/libcapture.so CUDA_INJECTION64_PATH=$PWD/libcapture.so ./injected >records.out
    cp records.cupti records.out "$RESULTS"
    judge "$(wc -c <records.cupti) > 0" "CUPTI's records are in $RESULTS, for tests/cases/gpu/captured"
}

# Applies what `osscand heat.c --patch DIALECT` prints, into a folder of that name.
apply() {
    mkdir -p "$1"
    awk -v old="$root/examples/heat.c" -v folder="$1" '
        function copy_up_to(last,    line) {
            for (; !is_new && done < last && (getline line <old) > 0; done++) print line >new
        }
        /^--- / { if (new) copy_up_to(1e9); is_new = $2 == "/dev/null"; next }
        /^\+\+\+ / { new = folder "/" substr($2, 3); next }
        /^@@ / { copy_up_to(-$2 - 1); next }
        /^[ -]/ { getline line <old; done++ }
        /^[ +]/ { print substr($0, 2) >new }
        END { copy_up_to(1e9) }' "$root/tests/cases/gpu/heat-$1.diff"
}

# heat.cu is the hand-written port. Both take 200 steps on a side of 1,024.
check_kernels() {
    local ours theirs
    apply cuda
    "$cc" -O2 "$root/examples/heat.c" -o heat-host
    "$nvcc" -O3 cuda/heat.c cuda/heat_kernels.cu "${nvcc_flags[@]}" -o outlined &
    "$nvcc" -O3 "$root/examples/heat.cu" "${nvcc_flags[@]}" -o by-hand
    wait $!
    measure outlined outlined
    measure by-hand by-hand
    judge "\"$(cat outlined.out)\" == \"$(./heat-host)\"" "heat.c, patched for CUDA, prints the same"
    ours=$(total outlined kernel 3)
    theirs=$(total by-hand kernel 3)
    judge "$ours <= 1.25 * $theirs" "its kernels take $ours ns, and those of heat.cu $theirs (1.25 times allowed)"
}

# A compiler counts if its code leaves the host.
check_patch() {
    local compilers=("nvc -mp=gpu" "clang -fopenmp --offload-arch=native"
        "gcc -fopenmp -foffload=nvptx-none -foffload-options=-misa=sm_80") compiler words tried=0
    [[ -z ${OFFLOAD_CC-} ]] || compilers=("$OFFLOAD_CC")
    "$cc" -O2 "$root/examples/heat.c" -o heat-host
    apply omp
    for compiler in "${compilers[@]}"; do
        read -ra words <<<"$compiler"
        { "${words[@]}" "$root/tests/cases/gpu/on_device.c" -o on-device && ./on-device; } &>/dev/null || continue
        tried=1
        "${words[@]}" -O2 omp/heat.c -o ported
        judge "\"$(./ported 300 20)\" == \"$(./heat-host 300 20)\"" "heat.c, patched, prints the same under ${words[0]}"
    done
    ((tried)) || say skip "patch: no compiler here offloads OpenMP; name one in OFFLOAD_CC"
}

main() {
    local check status seconds
    [[ -x $nvcc ]] || { echo "check.sh: there is no nvcc; put it on the PATH, or set NVCC" >&2; exit 2; }
    (($#)) || set -- "${CHECKS[@]}"
    for check in "$@"; do
        declare -F "check_$check" >/dev/null || { echo "check.sh: $check is not a check" >&2; exit 2; }
    done
    RESULTS=$(realpath -m "${RESULTS:-gpu-check}")
    SCRATCH=$(realpath "$(mktemp -d)")
    export RESULTS SCRATCH
    trap 'rm -rf "$SCRATCH"' EXIT
    mkdir -p "$RESULTS"
    "$nvcc" --version | grep release
    timeout 10 nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null || true
    for check in "$@"; do
        seconds=$((${CHECK_SECONDS:-290} - SECONDS)) status=124
        ((seconds <= 0)) || {
            timeout -k 3 $((seconds < MOST_SECONDS_EACH ? seconds : MOST_SECONDS_EACH)) \
                bash "${BASH_SOURCE[0]}" --alone "$check" </dev/null && status=0 || status=$?
        }
        case $status in
        0) ;;
        124 | 137) say FAIL "$check: out of time" ;;
        *) say FAIL "$check: it stopped with status $status" ;;
        esac
    done
    [[ ! -e $SCRATCH/failures ]] || { echo "$(wc -l <"$SCRATCH/failures") checks failed"; exit 1; }
    echo "all checks passed"
}

# Each check has a process of its own, which a failure or the clock may end.
if [[ ${1-} == --alone ]]; then
    trap 'echo "check.sh: stopped at line $LINENO: $BASH_COMMAND" >&2' ERR
    cd "$SCRATCH"
    "check_$2"
else
    main "$@"
fi
