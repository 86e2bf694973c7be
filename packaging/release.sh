#!/usr/bin/env bash
# Builds the archives, packages and checksums of the current commit in DIR, by
# default dist. With ONLY_LINUX_AMD64=1 it leaves out the other platforms.
#
# Usage: packaging/release.sh [DIR]
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
out=${1:-$repository/dist}

fail() {
	echo "release: $*" >&2
	exit 1
}

command -v goreleaser >/dev/null || fail "GoReleaser 2 is not on PATH"
mkdir -p "$out"
out=$(cd "$out" && pwd)
[ -z "$(ls -A "$out")" ] || fail "$out is not empty; remove it or name another folder"
[ -z "$(git -C "$repository" status --porcelain)" ] || echo "release: changes that are not committed are left out" >&2

# A fresh clone holds only what was committed, and Go reads the version from it.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
git -c advice.detachedHead=false clone -q "$repository" "$work/mrnode"
cd "$work/mrnode"

export CGO_ENABLED=0
go build -trimpath -buildvcs=true -ldflags=-s -o "$work/bin/" ./cmd/mrnode
VERSION=$(go version -m "$work/bin/mrnode" | awk '$1 == "mod" { print substr($3, 2) }')
export VERSION

mkdir -p packaging/generated/completions
for shell in bash zsh fish; do
	"$work/bin/mrnode" completion "$shell" >"packaging/generated/completions/mrnode.$shell"
done
packaging/notices.sh >packaging/generated/THIRD-PARTY-NOTICES.txt

# A snapshot publishes nothing, and takes its version from us whether or not there is a tag.
goreleaser release --snapshot --config packaging/goreleaser.yaml
cp dist/*.tar.gz dist/*.deb dist/SHA256SUMS "$out"
ls "$out"/*
