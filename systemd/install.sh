#!/bin/sh
# Install or upgrade the door on Raspberry Pi OS (64-bit). It is safe to run again.
# `palmgate door add` runs it for you. By hand:
#
#   sudo sh install.sh WHEEL [relay|osdp]
#   sudo sh install.sh --uninstall      deletes the door's keys, gallery and log too
#
# The output is needed the first time only: an existing config, gallery and log are kept.
# A new version is built and compiled beside the running one, which serves until the last step,
# and comes back if that fails.
#
# A version with another recipe cannot read the door's gallery. Upgrade the site first, make a new
# gallery there, and name it: sudo GALLERY=front.gallery sh install.sh WHEEL
#
# A door of version 0.2.0 stays on it until its ring light is rewired in four quarters and passes
# the self-test, which this script then runs, or until its config says accept_prints = true.
#
# With DESTDIR set, all is installed below that folder, and apt and the running system are left
# alone. With PREPARE_ONLY set, it stops before the config and the switch.
set -eu
umask 022

here=$(dirname "$(realpath "$0")")
root=${DESTDIR:+$(realpath -m "$DESTDIR")}
python=${PYTHON:-/usr/bin/python3}
wheel=${1:-}
output=${2:-}
config=$root/etc/palmgate/door.toml
home=$root/opt/palmgate
first=
boot=$root/boot/firmware/config.txt

fail() {
    echo "error: $*" >&2
    exit 2
}

check() {
    case $wheel in
    *.whl) [ -f "$wheel" ] || fail "there is no $wheel" ;;
    *) fail "name the wheel: sudo sh install.sh palmgate-VERSION-py3-none-any.whl relay" ;;
    esac
    wheel=$(realpath "$wheel")
    case $output in
    relay | osdp) ;;
    "")
        [ -f "$config" ] || [ -n "${PREPARE_ONLY:-}" ] ||
            fail "after the wheel, say what the door is wired to: relay or osdp"
        ;;
    *) fail "the output is relay or osdp, not $output" ;;
    esac
    [ "$(id -u)" = 0 ] || fail "run this with sudo"
    [ "$(getconf LONG_BIT)" = 64 ] || fail "Palmgate needs the 64-bit Raspberry Pi OS"
    [ -n "$root" ] || [ -f "$boot" ] || fail "there is no $boot: is this Raspberry Pi OS?"
}

# From apt, since picamera2 must match the system's libcamera, and PyPI's lgpio is years old.
install_packages() {
    set -- python3-pip python3-picamera2 python3-lgpio
    [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)" != $# ] ||
        return 0
    echo "Installing from apt: $*"
    export DEBIAN_FRONTEND=noninteractive
    dpkg --configure -a # in case the power went during an earlier try
    apt-get update -qq && apt-get install -y -qq --no-install-recommends "$@" >/dev/null ||
        fail "apt could not install $*: the Pi needs the internet once, for these alone"
}

add_user() {
    install -D -C -m 644 "$here/palmgate.sysusers" "$root/etc/sysusers.d/palmgate.conf"
    install -D -C -m 644 "$here/palmgate.tmpfiles" "$root/etc/tmpfiles.d/palmgate.conf"
    SYSTEMD_LOG_LEVEL=warning systemd-sysusers ${root:+--root "$root"} palmgate.conf
    systemd-tmpfiles ${root:+--root "$root"} --create palmgate.conf
}

build_environment() {
    version=$({ cat "$wheel" "$here/requirements.lock" && "$python" -V; } | sha256sum | cut -c 1-12)
    venv=$home/venv-$version
    [ ! -f "$venv/complete" ] || return 0
    echo "Installing Palmgate into $venv"
    "$python" -m venv --clear --without-pip --system-site-packages "$venv"
    set -- "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --ignore-installed --no-deps
    "$@" --only-binary :all: --require-hashes -r "$here/requirements.lock"
    "$@" "$wheel"
    touch "$venv/checks-relief" # see admin/ring.py
    [ -n "$root" ] || sync --file-system "$venv"
    touch "$venv/complete"
}

# As the service's user, and on this processor: the cache is good for no other.
warm_cache() {
    echo "Compiling the kernels. The first time, this takes minutes."
    ids=$(grep '^palmgate:' "$root/etc/passwd" | cut -d : -f 3,4)
    setpriv --reuid "${ids%:*}" --regid "${ids#*:}" --clear-groups \
        env NUMBA_CACHE_DIR="$root/var/cache/palmgate" "$venv/bin/python" -I \
        -c 'import device.daemon.runtime.assembly, device.daemon.access.watch, device.models.load'
}

recipe_of() {
    od -An -tu4 -j12 -N4 "$1" | tr -d ' '
}

# Before the switch: a door that cannot read its gallery lets nobody in.
check_gallery() {
    gallery=${GALLERY:-$root/var/lib/palmgate/gallery}
    [ -n "${GALLERY:-}" ] || [ -s "$gallery" ] || return 0
    [ -f "$gallery" ] || fail "there is no $gallery"
    recipe=$("$venv/bin/python" -I -c 'from device.pipeline.recipe import RECIPE; print(RECIPE)')
    [ "$(recipe_of "$gallery")" = "$recipe" ] ||
        fail "this version cannot read $gallery, so the running one stays:" \
            "upgrade the site, make a new gallery, and name it with GALLERY=FILE"
}

write_config() {
    if [ -f "$config" ]; then
        [ -z "$output" ] || echo "Keeping $config as it is, with its output."
        return 0
    fi
    mkdir -p "$(dirname "$config")"
    sed "s/@OUTPUT@/$output/" "$here/door.toml" >"$config.new"
    sync "$config.new"
    mv "$config.new" "$config"
}

# Without it, the kernel goes on driving the relay of a process that has been killed.
release_pins_on_exit() {
    [ -f "$boot" ] || return 0
    ! grep -q '^dtparam=strict_gpiod' "$boot" || return 0
    printf '\n# Palmgate: let go of the relay when its process dies.\n[all]\n%s\n' \
        dtparam=strict_gpiod >>"$boot"
    sync "$boot"
    echo "Changed $boot: restart the Pi before the lock is connected."
}

if [ "$wheel" = --uninstall ]; then
    [ "$(id -u)" = 0 ] || fail "run this with sudo"
    exec "$python" -I -B "$here/admin" uninstall
fi
check
[ -n "$root" ] || install_packages
add_user
[ -n "${PREPARE_ONLY:-}" ] || "$python" -I -B "$here/admin" finish
build_environment
[ -n "${PREPARE_ONLY:-}" ] || check_gallery
warm_cache
release_pins_on_exit
if [ -n "${PREPARE_ONLY:-}" ]; then
    ln -sfn "venv-$version" "$home/prepared"
    exit
fi
write_config
[ -e "$home/venv" ] || first=yes
"$python" -I -B "$here/admin" switch "$venv" ${GALLERY:+"$GALLERY"}
echo "Installed."
[ -z "$first" ] || echo "It lets nobody in until its ring light has passed the self-test:" \
    "sudo systemctl stop palmgate-door && sudo palmgate-door selftest"
