#!/bin/sh
# Makes the service's user, and restarts a node that runs. It starts none.
set -e
[ "$1" = configure ] || exit 0

adduser --quiet --system --group --home /var/lib/mrnode --no-create-home mrnode
[ -d /var/lib/mrnode ] || install -d -m 0700 -o mrnode -g mrnode /var/lib/mrnode
deb-systemd-helper update-state mrnode.service >/dev/null || true

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
	[ -z "$2" ] || deb-systemd-invoke try-restart mrnode.service || true
fi
[ -n "$2" ] || echo "mrnode: to run a node as a service, see /etc/default/mrnode"
