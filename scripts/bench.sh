#!/usr/bin/env bash
# ./run bench [OPTIONS]; the options are in tests/bench/__main__.py.
source scripts/lib.sh

need_packages python3 procps time
command -v npm >/dev/null || need_packages npm
build build all
REINDEXD_BUILD=build PYTHONPATH=tests:tests/e2e python -m bench "$@"
