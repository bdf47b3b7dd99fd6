#!/usr/bin/env bash
# Regenerates results/reference. The real runs need .NET 10, a JDK and six minutes on a quiet
# machine; `--simulated` leaves them as they are. The last picture needs matplotlib.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --quiet
sim=target/release/sim
new=$(mktemp -d)
trap 'rm -rf "$new"' EXIT

for name in starving long long-min200 burst hill-climbing moving-hill toub gosse retry-storm; do
    $sim run "scenarios/$name.toml" --out "$new/$name"
done
$sim compare scenarios/sync-over-async.toml --out "$new/sync-over-async"

$sim arena --out "$new/arena"

if [[ ${1-} == --simulated ]]; then
    cp -r results/reference/real "$new/"
else
    scripts/real.py --out "$new/real"
fi

# The SVGs repeat the PNGs, and the climber's samples are long. Without a manifest, no command
# takes the rest for results that it may replace.
find "$new" \( -name '*.svg' -o -name hill-climbing.csv -o -name '.sim-*' \) -delete
rm -rf results/reference
mkdir -p results/reference
cp -r "$new"/* results/reference/
python3 scripts/draw_published.py
