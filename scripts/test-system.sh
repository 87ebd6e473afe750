#!/usr/bin/env bash
# ./run test-system [PYTEST_ARGUMENT...]. It needs root for the container.
source scripts/lib.sh

SYSTEM_ROOT=/var/cache/reindexd-test/root

need_packages debootstrap systemd-container python3-pytest procps prometheus
as_root tests/system/make-root.sh "$SYSTEM_ROOT"
scripts/package.sh
as_root env PATH="$PATH:/usr/sbin:/sbin" PYTHONDONTWRITEBYTECODE=1 REINDEXD_SYSTEM_ROOT="$SYSTEM_ROOT" \
    /usr/bin/python3 -m pytest --verbose -rs tests/system "$@"
