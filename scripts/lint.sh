#!/usr/bin/env bash
# ./run lint: the checks that read the code without running it.
source scripts/lib.sh

c_files() { find daemon plugin-api plugins tests -name "$1" -print0; }

lint_format() {
    need_packages clang-format
    c_files '*.[ch]' | xargs -0 clang-format --dry-run --Werror
}

lint_layers() {
    need_packages python3
    python scripts/check_layers.py
}

lint_shell() {
    need_packages shellcheck
    shellcheck --external-sources run .ci/run scripts/*.sh tests/system/*.sh plugin-api/example/test/run.sh \
        etc/completion/*
}

lint_python() {
    need_packages flake8 black mypy python3-pytest
    python -m flake8 scripts tests
    python -m black --quiet --check --diff scripts tests
    python -m mypy
}

lint_tidy() {
    need_packages clang-tidy
    build_checked build-lint rebuild_cache
    c_files '*.c' | xargs -0 -n 4 -P "$(nproc)" clang-tidy --quiet -p build-lint 2>&1 |
        sed '/warnings\? generated\.$/d'
}

run_steps lint "format layers shell python tidy" "$@"
