#!/usr/bin/env bash
# ./run fuzz [SECONDS] [NAME...]. What a fuzzer learns, and any input that fails, stays in build-fuzz/.
source scripts/lib.sh

seconds=60
if [[ ${1:-} =~ ^[0-9]+$ ]]; then
    seconds=$1
    shift
fi
names=("$@")
((${#names[@]})) || mapfile -t names < <(basename -s .c tests/fuzz/fuzz_*.c | sed 's/^fuzz_//')

need_packages clang libclang-rt-dev llvm
CC=clang build_checked build-fuzz fuzzers -DREINDEXD_FUZZ=ON -DREINDEXD_SANITIZE=address,undefined \
    -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O1 -g'

for name in "${names[@]}"; do
    [[ -f tests/fuzz/fuzz_$name.c ]] || die "there is no fuzzer tests/fuzz/fuzz_$name.c"
    arguments=(-max_total_time="$seconds" -timeout=30 -artifact_prefix="build-fuzz/$name-")
    [[ ! -f tests/fuzz/fuzz_$name.dict ]] || arguments+=(-dict="tests/fuzz/fuzz_$name.dict")
    mkdir -p "build-fuzz/corpus/$name"
    arguments+=("build-fuzz/corpus/$name")
    [[ ! -d tests/fuzz/corpus/$name ]] || arguments+=("tests/fuzz/corpus/$name")

    log=build-fuzz/$name.log
    if ! "build-fuzz/tests/fuzz/fuzz_$name" "${arguments[@]}" >"$log" 2>&1; then
        tail -n 80 "$log"
        exit 1
    fi
    echo "$name: $(tail -n 1 "$log")"
done
