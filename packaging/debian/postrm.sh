#!/bin/sh
# Even a purge keeps the data directory and its owner: it may hold a block's last copy.
set -e

if [ "$1" = purge ]; then
	deb-systemd-helper purge mrnode.service >/dev/null || true
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
fi
