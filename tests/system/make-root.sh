#!/usr/bin/env bash
# make-root.sh FOLDER: a minimal system of this machine's release that boots systemd. Kept for the next run.
set -euo pipefail

root=$1
[[ ! -d $root ]] || exit 0

# shellcheck source=/dev/null
release=$(source /etc/os-release && echo "$VERSION_CODENAME")
# shellcheck disable=SC2016 # these are apt's placeholders
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $release" "Component: main" | sort -u | head -n 1)
if [[ -z $mirror ]]; then
    echo "apt knows no mirror for $release; run apt-get update" >&2
    exit 1
fi

rm -rf --one-file-system "$root.partial"
mkdir -p "$root.partial"
debootstrap --variant=minbase --include=systemd,systemd-sysv,dbus "$release" "$root.partial" "$mirror"
mv "$root.partial" "$root"
