#!/usr/bin/env bash
# Installs mrnode in each way that docs/install.md offers, and uses it as a stranger
# would. It runs on linux/amd64, and changes nothing outside a temporary folder and
# Go's caches.
set -euo pipefail
cd "$(dirname "$0")/.."

module=$(go list -m)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
umask 022
chmod 755 "$work"
# These are the release's settings, so one compilation of the libraries serves all builds.
export CGO_ENABLED=0 GOFLAGS=-trimpath

step() { echo "-- $* (${SECONDS} s)"; }

fail() {
	echo "check: $*" >&2
	exit 1
}

quietly() { "$@" >"$work/log" 2>&1 || fail "$(cat "$work/log")"; }

# A repository of its own holds the files as they are now, whatever history the checkout has.
make_repository() {
	git init -q -b main "$work/origin"
	git -C "$work/origin" --work-tree="$PWD" add -A
	git -C "$work/origin" -c user.name=check -c user.email= -c commit.gpgSign=false commit -q --no-verify -m "The tree under test"
	git clone -q "file://$work/origin" "$work/clone"
	commit=$(git -C "$work/clone" rev-parse --short=12 HEAD)
}

# tells_commit MRNODE
tells_commit() {
	local said
	said=$("$1" version)
	[[ $said == "mrnode v"*", commit $commit, linux/amd64, "* ]] || fail "$1 is not of commit $commit: $said"
}

install_from_clone() {
	GOBIN=$work/from-clone go -C "$work/clone" install ./cmd/mrnode
	tells_commit "$work/from-clone/mrnode"
}

# The usual module cache serves as the proxy of an empty one, so the module under test stays out of it.
install_by_module_path() {
	local proxy
	go mod download
	proxy=file://$(go env GOMODCACHE)/cache/download
	GOBIN=$work/by-path GOMODCACHE=$work/modules GOPROXY=$proxy GONOPROXY=$module GOSUMDB=off GIT_ALLOW_PROTOCOL=file \
		GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/origin.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
		quietly go -C "$work" install "$module/cmd/mrnode@latest"
	tells_commit "$work/by-path/mrnode"
}

build_and_unpack() {
	local file
	ONLY_LINUX_AMD64=1 quietly "$work/clone/packaging/release.sh" "$work/dist"
	(cd "$work/dist" && sha256sum --check --quiet SHA256SUMS)
	mkdir "$work/archive"
	tar -xzf "$work"/dist/*.tar.gz -C "$work/archive" --strip-components 1
	dpkg-deb --extract "$work"/dist/*.deb "$work/package"
	tells_commit "$work/archive/mrnode"
	[[ $(LC_ALL=C ldd "$work/archive/mrnode" 2>&1) == *"not a dynamic executable"* ]] || fail "the binary is not static"
	cmp "$work/archive/mrnode" "$work/package/usr/bin/mrnode"
	for file in bash-completion/completions/mrnode zsh/vendor-completions/_mrnode fish/vendor_completions.d/mrnode.fish; do
		grep -q __complete "$work/package/usr/share/$file" || fail "the package has no $file"
	done
}

# The binary itself says which modules are in it.
notices_are_complete() {
	local name notices=$work/archive/THIRD-PARTY-NOTICES.txt
	cmp "$notices" "$work/package/usr/share/doc/mrnode/THIRD-PARTY-NOTICES.txt"
	go version -m "$work/archive/mrnode" | awk 'NR == 1 { print "Go", $2 } $1 == "dep" { print $2, $3 }' | while read -r name; do
		grep -qF "======== $name: " "$notices" || fail "the notices leave out $name"
	done
}

# as_stranger PATH ARG... runs stranger.sh in an empty folder, with only the commands that it needs.
as_stranger() {
	local home not_root=()
	home=$(mktemp -d "$work/home.XXXXXX")
	if [ "$(id -u)" = 0 ]; then
		chown 65534:65534 "$home"
		not_root=("$(command -v setpriv)" --reuid 65534 --regid 65534 --clear-groups)
	fi
	(cd "$home" && timeout 600 env -i HOME="$home" TMPDIR="$home" PATH="$1:$work/tools" \
		GOPROXY="file://$work/modules/cache/download" GOSUMDB=off \
		"${not_root[@]}" "$work/tools/bash" "$work/clone/packaging/stranger.sh" "${@:2}")
}

mkdir "$work/tools"
for tool in awk bash cat cut grep ls mkdir sed sh sleep sort tr uniq; do
	ln -s "$(PATH=/usr/bin:/bin command -v "$tool")" "$work/tools"
done
make_repository

step "go install in a clone"
install_from_clone
step "go install by module path"
install_by_module_path
step "the release"
build_and_unpack
notices_are_complete
step "three nodes from the package, without Go"
as_stranger "$work/package/usr/bin" "$work/package/lib/systemd/system/mrnode.service"
step "three nodes from the archive, without Go"
as_stranger "$work/archive"
step "a new job from the archive, with Go"
goroot=$(go env GOROOT)
if [ "$(id -u)" = 0 ] && ! setpriv --reuid 65534 --regid 65534 --clear-groups test -x "$goroot/bin/go"; then
	cp -RL "$goroot" "$work/go" # it lies where only root can read it
	goroot=$work/go
fi
as_stranger "$work/archive:$goroot/bin"
step "all is well"
