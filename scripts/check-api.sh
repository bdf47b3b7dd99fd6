#!/usr/bin/env bash
# Checks that the public API still has all that the last release had. Run it before you land a
# change. The first run builds cargo-semver-checks under target/, which takes some minutes.
set -euo pipefail
cd "$(dirname "$0")/.."
release=171abd7
tools=$PWD/target/ci/semver

export PATH=$PATH:$tools/bin
command -v cargo-semver-checks >/dev/null || cargo install --locked cargo-semver-checks --root "$tools"
# Left to itself, the tool would allow a break once the version number had been raised for one.
cargo semver-checks --baseline-rev "$release" --release-type minor --default-features
