#!/bin/sh
# Runs in the emulated machine's root, before it boots.
set -eu

# Stand-ins for the two packages that only Raspberry Pi OS has.
for package in python3-picamera2 python3-lgpio; do
    mkdir -p /tmp/$package/DEBIAN
    printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n' \
        $package >/tmp/$package/DEBIAN/control
    dpkg-deb --build /tmp/$package >/dev/null
    dpkg --install /tmp/$package.deb >/dev/null
done
cp /opt/test/lgpio.py /usr/lib/python3/dist-packages

NUMBA_CPU_NAME=generic PREPARE_ONLY=1 PIP_NO_INDEX=1 PIP_FIND_LINKS=/opt/test/wheels \
    sh /opt/test/systemd/install.sh /opt/test/palmgate-*.whl
install -m 600 -o palmgate -g palmgate /opt/test/door.key /var/lib/palmgate

for venv in /opt/palmgate/venv-*; do # those of earlier runs
    [ "$venv" = "$(realpath /opt/palmgate/prepared)" ] || rm -r "$venv"
done
