#!/usr/bin/env bash
# Build the parts of the emulated machine that do not change with our code.
#
#   build-root.sh FOLDER     makes FOLDER/root (Debian 13), FOLDER/vmlinuz and FOLDER/initrd
set -euo pipefail
folder=$(realpath -m "${1:?name a folder}")
root=$folder/root
mirror=${MIRROR:-http://deb.debian.org/debian}
[ ! -f "$folder/initrd" ] || exit 0

echo "Fetching Debian 13. This is done once, and takes some minutes."
rm -rf "$root" "$folder/initrd.d"
mkdir -p "$folder"
debootstrap --variant=minbase \
    --include=systemd,systemd-sysv,udev,dbus,kmod,python3,procps,busybox-static \
    trixie "$root" "$mirror" >"$folder/debootstrap.log"
inside() { DEBIAN_FRONTEND=noninteractive chroot "$root" "$@"; }
inside apt-get -qq update
inside apt-get -qq install --yes --no-install-recommends python3-pip python3-venv >/dev/null

# The kernel is only unpacked: installing it would build an initrd that takes long to boot.
kernel=$(inside apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ {print $2}')
inside sh -c "cd /tmp && apt-get -qq download $kernel"
dpkg-deb --fsys-tarfile "$root"/tmp/linux-image-*.deb | tar -x --keep-directory-symlink -C "$root"
rm "$root"/tmp/linux-image-*.deb
inside apt-get clean
release=${kernel#linux-image-}
inside depmod "$release"
cp "$root/boot/vmlinuz-$release" "$folder/vmlinuz"

initrd=$folder/initrd.d
mkdir -p "$initrd"/{bin,dev,root}
cp "$root/usr/bin/busybox" "$initrd/bin"
printf '#!/bin/busybox sh\nbusybox mount -t devtmpfs dev /dev\n' >"$initrd/init"
inside modprobe --set-version "$release" --show-depends --all virtio_pci virtio_blk crc32c ext4 |
    awk '$1 == "insmod" && !seen[$2]++ {print $2}' | while read -r module; do
    name=$(basename "$module" .xz)
    xz -dc "$root$module" >"$initrd/$name"
    echo "busybox insmod /$name" >>"$initrd/init"
done
printf 'busybox mount -t ext4 /dev/vda /root\nexec busybox switch_root /root /sbin/init\n' \
    >>"$initrd/init"
chmod +x "$initrd/init"
(cd "$initrd" && find . | cpio --quiet --create --format newc) >"$folder/initrd.new"
mv "$folder/initrd.new" "$folder/initrd"
rm -r "$initrd"
