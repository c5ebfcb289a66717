#!/bin/sh
# Runs in the emulated machine's root, before it boots.
set -eu
export DEBIAN_FRONTEND=noninteractive PIP_QUIET=1

! id palmgate-server >/dev/null 2>&1 || userdel palmgate-server # that of an earlier run
rm -rf /var/lib/palmgate-server
cd /opt/test
sh -eu guide-install.sh >/dev/null

# An sshd stands in for a door.
apt-get install openssh-server >/dev/null
id palmgate-link >/dev/null 2>&1 || useradd --create-home --password '*' palmgate-link

cache=/var/cache/palmgate-server
mkdir -p $cache
cd /tmp
NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=$cache /opt/palmgate-server/venv/bin/palmgate demo >/dev/null
chown -R palmgate-server: $cache
