#!/usr/bin/env bash
# ./run build
source scripts/lib.sh

build build all "$@"
