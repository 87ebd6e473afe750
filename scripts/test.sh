#!/usr/bin/env bash
# ./run test [STEP...] [-- PYTEST_ARGUMENT...]
source scripts/lib.sh

FUZZ_SECONDS=10

steps=()
while (($#)) && [[ $1 != -- ]]; do
    steps+=("$1")
    shift
done
pytest_arguments=("${@:2}")

# build_sanitized FOLDER SANITIZERS. -O1 compiles in half the time.
build_sanitized() {
    build_checked "$1" all -DREINDEXD_SANITIZE="$2" -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O1 -g'
}

# end_to_end BUILD_FOLDER [PYTEST_ARGUMENT...]
end_to_end() {
    need_packages python3-pytest python3-jsonschema procps openssl nginx-light prometheus man-db tzdata
    REINDEXD_BUILD=$1 python -m pytest --quiet --durations=10 "${@:2}" "${pytest_arguments[@]}"
}

test_lint() { scripts/lint.sh; }

test_unit() {
    build_sanitized build-asan address,undefined
    ctest --test-dir build-asan --parallel "$(nproc)" --output-on-failure --no-tests=error
}

test_e2e() {
    build_sanitized build-asan address,undefined
    end_to_end build-asan
}

test_tsan() {
    build_sanitized build-tsan thread
    end_to_end build-tsan -m threaded
}

test_fuzz() { scripts/fuzz.sh "$FUZZ_SECONDS"; }

run_steps test "lint unit e2e tsan fuzz" "${steps[@]}"
