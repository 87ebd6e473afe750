# shellcheck shell=bash
# What the commands of ./run share. They run from the top of the checkout.
set -euo pipefail

BUILD_PACKAGES=(build-essential cmake ninja-build pkg-config libjansson-dev libcurl4-openssl-dev libssl-dev
    libsystemd-dev libsqlite3-dev libxxhash-dev libpcre2-dev libicu-dev zlib1g-dev libmicrohttpd-dev)

# The system's own interpreter is the one that sees apt's python3-* packages.
python() { /usr/bin/python3 "$@"; }

heading() { printf '\n== %s\n' "$*"; }

die() {
    echo "run: $*" >&2
    exit 2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "run: apt is missing; going on as if the equivalents of these were installed: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    heading "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# build FOLDER TARGET [CMAKE_OPTION...]
build() {
    need_packages "${BUILD_PACKAGES[@]}"
    cmake -S . -B "$1" -G Ninja --log-level=WARNING "${@:3}" >/dev/null
    cmake --build "$1" --target "$2" --parallel "$(nproc)"
}

# Like build, with the tests and with warnings as errors.
build_checked() {
    need_packages libcmocka-dev
    build "$@" -DREINDEXD_TESTS=ON -DREINDEXD_WERROR=ON
}

# run_steps PREFIX "ALL STEPS" [STEP...] calls PREFIX_STEP for each step, or for all when none is named.
# It goes on after a failure, so that one run shows everything that is wrong.
run_steps() {
    local prefix=$1 all=$2 steps=${*:3} step status start failed=()
    for step in $steps; do
        [[ " $all " == *" $step "* ]] || die "there is no step \"$step\"; choose from: $all"
    done
    for step in ${steps:-$all}; do
        heading "$prefix: $step"
        start=$SECONDS
        # In a condition, bash would ignore errexit inside the step.
        set +e
        (
            set -e
            "${prefix}_$step"
        )
        status=$?
        set -e
        ((status == 0)) || failed+=("$step")
        echo "-- $prefix: $step took $((SECONDS - start)) s"
    done
    if ((${#failed[@]})); then
        heading "$prefix FAILED: ${failed[*]}"
        return 1
    fi
    heading "$prefix passed"
}
