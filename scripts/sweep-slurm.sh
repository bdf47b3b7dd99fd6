#!/usr/bin/env bash
# Submits a sweep as a Slurm job array, and a job that merges it. Run it again to resume.
#
#   scripts/sweep-slurm.sh SHARDS DIR SCENARIO --vary KEY=VALUES...
#
# The nodes must share this folder. SIM names the binary and CPUS the cores for each shard; sbatch
# takes the rest from its own variables, such as SBATCH_PARTITION and SBATCH_TIMELIMIT.
set -euo pipefail
usage="usage: $0 SHARDS DIR SCENARIO --vary KEY=VALUES..."
shards=${1:?$usage} out=${2:?$usage} sim=${SIM:-sim}
shift 2
mkdir -p "$out"

array=$(
  sbatch --parsable --job-name sim-sweep --array "1-$shards" --cpus-per-task "${CPUS:-1}" \
    --output "$out/slurm-%a.log" /dev/stdin "$shards" "$out" "$sim" sweep "$@" <<'JOB'
#!/bin/sh
shards=$1 out=$2 index=$SLURM_ARRAY_TASK_ID
shift 2
export RAYON_NUM_THREADS="$SLURM_CPUS_PER_TASK"
exec "$@" --shard "$index/$shards" --out "$out/shard-$index-of-$shards"
JOB
)
# After any outcome, so that the merge's log names the shards that failed.
sbatch --job-name sim-merge --dependency "afterany:${array%%;*}" --output "$out/slurm-merge.log" \
  /dev/stdin "$sim" merge "$out" <<'JOB'
#!/bin/sh
exec "$@"
JOB
