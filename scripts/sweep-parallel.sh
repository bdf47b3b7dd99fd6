#!/usr/bin/env bash
# Runs a sweep in shards under GNU Parallel, then merges them. Run it again to resume.
#
#   scripts/sweep-parallel.sh SHARDS DIR SCENARIO --vary KEY=VALUES...
#
# SIM names the binary. Parallel takes its own options from PARALLEL: hosts that share this folder
# join in with PARALLEL='--sshlogin a,b --workdir . --jobs 1'.
set -euo pipefail
usage="usage: $0 SHARDS DIR SCENARIO --vary KEY=VALUES..."
shards=${1:?$usage} out=${2:?$usage} sim=${SIM:-sim}
shift 2

# Whole quoted command lines, so that Parallel expands no braces in the arguments.
for index in $(seq "$shards"); do
  printf '%q ' "$sim" sweep "$@" --shard "$index/$shards" --out "$out/shard-$index-of-$shards"
  echo
done | PARALLEL_SHELL=bash parallel >/dev/null
"$sim" merge "$out"
