#!/bin/sh
# Build a small Debian root in which the real picamera2 runs on libcamera's virtual camera.
#
#   build-root.sh ROOT [PYTHON]     then, as root:  PALMGATE_CAMERA_ROOT=ROOT make test
#
# Debian 12 and 13 ship no virtual camera, so this takes forky, from the mirror that this machine's
# apt uses. Nothing is installed or mounted outside ROOT.
set -eu

root=$(realpath -m "${1:?name a folder for the root}")
python=${2:-python3}
apt=$root/var/apt
# shellcheck disable=SC2016
mirror=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
: "${mirror:?found no Debian mirror: run apt-get update, or set MIRROR}"

mkdir -p "$apt/lists/partial" "$apt/cache/archives/partial" "$apt/none" "$root/tmp" "$root/dev"
for folder in bin sbin lib lib64; do
    mkdir -p "$root/usr/$folder"
    ln -sfn "usr/$folder" "$root/$folder"
done
touch "$apt/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror forky main" \
    >"$apt/sources.list"

private_apt() {
    apt-get -qq -o Dir::State::lists="$apt/lists" -o Dir::State::status="$apt/status" \
        -o Dir::State::extended_states="$apt/extended_states" -o Dir::Cache="$apt/cache" \
        -o Dir::Etc::sourcelist="$apt/sources.list" -o Dir::Etc::sourceparts="$apt/none" \
        -o Acquire::Languages=none -o Debug::NoLocking=1 "$@"
}
private_apt update --error-on=any
private_apt install --yes --download-only --no-install-recommends \
    python3 python3-libcamera libcamera-ipa python3-prctl python3-libarchive-c
for package in "$apt"/cache/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
done

version=$(readlink "$root/usr/bin/python3")
fetch() {
    "$python" -m pip install --quiet --upgrade --no-compile --target "$root/opt/site" "$@"
}
fetch --python-version "${version#python}" --only-binary=:all: \
    numpy pillow simplejpeg videodev2 piexif av tqdm jsonschema OpenEXR pydantic
fetch --no-deps picamera2 PiDNG
echo "Built $root"
