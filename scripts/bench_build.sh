#!/usr/bin/env bash
# Times a cold release build of this tree beside one of the first release. Run it on a quiet machine.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git archive --prefix=first/ 171abd7 | tar -x -C "$scratch"

seconds_to_build() {
    cargo fetch --quiet --locked --manifest-path "$1/Cargo.toml" || exit
    rm -rf "$scratch/target"
    SECONDS=0
    cargo build --quiet --release --manifest-path "$1/Cargo.toml" --target-dir "$scratch/target" || exit
    echo $SECONDS
}

# They take turns, because a slow spell of the host can add a third to either.
first=0 now=0
for round in 1 2 3; do
    old=$(seconds_to_build "$scratch/first")
    new=$(seconds_to_build .)
    echo "Round $round: $new s against $old s."
    first=$((first + old)) now=$((now + new))
done
echo "This tree builds in $((now / 3)) s, which is $((100 * now / first))% of the first release's $((first / 3)) s."
((100 * now <= 60 * first))
