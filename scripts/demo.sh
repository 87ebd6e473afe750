#!/usr/bin/env bash
# ./run demo [--cluster]
source scripts/lib.sh

need_packages python3
build build all
REINDEXD_BUILD=build PYTHONPATH=tests/e2e python scripts/demo.py "$@"
