#!/usr/bin/env bash
# Times a cold release build of this tree beside one of the first release. Run it on a quiet machine.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git archive --prefix=first/ 171abd7 | tar -x -C "$scratch"

seconds_to_build() {
    cargo fetch --quiet --locked --manifest-path "$1/Cargo.toml" || exit
    SECONDS=0
    cargo build --quiet --release --manifest-path "$1/Cargo.toml" --target-dir "$scratch/$2" || exit
    echo $SECONDS
}
first=$(seconds_to_build "$scratch/first" old)
now=$(seconds_to_build . new)
echo "This tree builds in $now s, which is $((100 * now / first))% of the first release's $first s."
((100 * now <= 60 * first))
