#!/bin/sh
# Runs job.json from file to file with the plugin, and compares the result. It needs no cluster or daemon.
# Usage: run.sh PLUGIN_FOLDER [REINDEXCTL]
set -eu

plugins=$(realpath "$1")
reindexctl=${2:-reindexctl}
fixtures=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$scratch"
cp "$fixtures/job.json" "$fixtures/input.ndjson" .
ln -s "$plugins" plugins
echo '{"plugin_dirs": ["plugins"]}' >config.json
"$reindexctl" run job.json --config config.json --state state
diff -u "$fixtures/expected.ndjson" output.ndjson
