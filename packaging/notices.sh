#!/usr/bin/env bash
# Prints the licences of all that is linked into mrnode on any released platform.
set -euo pipefail
shopt -s nullglob nocaseglob inherit_errexit
export LC_ALL=C CGO_ENABLED=0
cd "$(dirname "$0")/.."

# Prints "NAME VERSION|ROOT|DIR" for each package that is not ours.
linked_packages() {
	local go format platform
	go="Go $(go env GOVERSION)|$(go env GOROOT)"
	format="{{if .Standard}}$go|{{.Dir}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}|{{.Module.Dir}}|{{.Dir}}{{end}}"
	for platform in {linux,darwin}/{amd64,arm64}; do
		GOOS=${platform%/*} GOARCH=${platform#*/} go list -deps -f "$format" ./cmd/mrnode
	done
}

# Prints "NAME VERSION|ROOT|FILE" for each licence between a package and its module's root.
licence_files() {
	local module root dir file found
	while IFS='|' read -r module root dir; do
		found=
		while [[ $dir == "$root"* ]]; do
			for file in "$dir"/{licen[cs]e,copying,copyright,notice,patents}*; do
				if [[ -f $file && $file != *.go ]]; then
					echo "$module|$root|$file"
					found=yes
				fi
			done
			dir=${dir%/*}
		done
		if [ -z "$found" ]; then
			echo "notices: $module has no licence file in $root" >&2
			return 1
		fi
	done
}

packages=$(linked_packages | sort -u)
files=$(licence_files <<<"$packages" | sort -u)

cat <<'END'
mrnode contains the software named below, under the licences that follow.

These modules are used unchanged under the Mozilla Public License 2.0. You may have
their source under that licence, and mrnode's own does not limit your rights to it.
Each is at https:// and its name, and `go mod download NAME@VERSION` fetches it.

END
while IFS='|' read -r module _ file; do
	if grep -qi '^Mozilla Public License' "$file"; then
		echo "  $module"
	fi
done <<<"$files" | uniq

if grep -q '/publicsuffix$' <<<"$packages"; then
	cat <<'END'

The same licence covers the Public Suffix List, which golang.org/x/net holds in a
compiled form. Its source is at https://publicsuffix.org/list/.
END
fi

while IFS='|' read -r module root file; do
	printf '\n\n======== %s: %s ========\n\n' "$module" "${file#"$root"/}"
	cat "$file"
done <<<"$files"
