#!/usr/bin/env bash
# A new user's first minutes, for check.sh: starts three nodes in the current folder
# and runs jobs on them, and a job in Go too if go is on PATH. Given a systemd unit,
# it starts the nodes with that unit's command.
#
# Usage: stranger.sh [UNIT]
set -euo pipefail

unit=${1:-}
start=(mrnode start)
nodes=()

finish() {
	local code=$?
	[ ${#nodes[@]} = 0 ] || kill "${nodes[@]}" || true
	wait
	[ "$code" = 0 ] || cat ./*.log >&2
}
trap finish EXIT

fail() {
	echo "stranger: $*" >&2
	exit 1
}

# prints WANT COMMAND...
prints() {
	local got
	got=$("${@:2}" 2>last.log | sort)
	[ "$got" = "$1" ] || fail "${*:2} printed '$got', not '$1'"
}

# start_node NAME FLAG... leaves the node's address in NAME.addr.
start_node() {
	export MRNODE_DATA=$PWD/$1
	if [ -n "$unit" ]; then
		"${start[@]}" --listen 127.0.0.1:0 >"$1.out" 2>"$1.log" &
		nodes+=($!)
		until [ -s "$1.log" ]; do sleep 0.1; done
		grep -q 'holds no node' "$1.log" || fail "the service started on an empty data directory"
		wait $! || unset 'nodes[-1]'
		mrnode init 2>"$1.log"
	fi
	"${start[@]}" --listen 127.0.0.1:0 --name "$@" >"$1.out" 2>"$1.log" &
	nodes+=($!)
	until grep -qs '^listening on' "$1.out"; do
		kill -0 $! || fail "node $1 did not start"
		sleep 0.1
	done
	cut -d ' ' -f 3 "$1.out" >"$1.addr"
	unset MRNODE_DATA
}

[ "$EUID" != 0 ] || fail "this is for a user who is not root"
if [ -n "$unit" ]; then
	read -ra start < <(sed -n 's|^ExecStart=/usr/bin/||p' "$unit")
fi

start_node a
start_node b --join "$(cat a.addr)" --token-file a/token
start_node c --join "$(cat a.addr)" --token-file a/token
mrnode login "$(cat c.addr)" --token-file a/token 2>last.log
prints 3 sh -c "mrnode status --json | grep -o '\"alive\"' | grep -c ."

printf 'to be\nor not\nto be\n' >words.txt
mrnode fs put words.txt /words.txt 2>last.log
counts=$'be\t2\nnot\t1\nor\t1\nto\t2'
prints "$counts" mrnode run wordcount -i mesh:/words.txt
prints $'or not\nto be\nto be' mrnode run sort -i mesh:/words.txt
prints 'or not' mrnode run grep -p pattern=not -i mesh:/words.txt
prints "$counts" mrnode stream -i mesh:/words.txt --mapper "tr ' ' '\n'" --reducer "uniq -c | awk '{ print \$2 \"\t\" \$1 }'"

if command -v go >/dev/null; then
	mrnode new job 2>last.log
	prints "$counts" mrnode run ./job -i mesh:/words.txt
fi

kill "${nodes[@]}"
for node in "${nodes[@]}"; do
	wait "$node" || fail "a node did not stop cleanly"
done
nodes=()
