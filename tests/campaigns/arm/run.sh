#!/usr/bin/env bash
# The pipeline's tests on an emulated Cortex-A72, and a gallery from this machine searched there.
#
#   run.sh DATA [PYTEST ARGUMENT...]
#
# It needs Debian's apt and no root. All that it fetches, and the compiled kernels, stay in
# build/arm. Timings under emulation mean nothing.
set -euo pipefail
data=$(realpath "${1:?name the folder of real palms}")
shift
cd "$(dirname "$0")/../../.."
arm=$PWD/build/arm
python=${HOST_PYTHON:-.venv/bin/python}
uv=${UV:-.uv/bin/uv}
mirror=${MIRROR:-http://deb.debian.org/debian}

# unpack FOLDER SUITE ARCHITECTURE APT-ARGUMENT...
unpack() {
    local folder=$1 suite=$2 architecture=$3 apt=$arm/apt
    shift 3
    [ ! -d "$folder" ] || return 0
    echo "Fetching $(basename "$folder") from Debian $suite..."
    rm -rf "$apt"
    mkdir -p "$apt"/{lists/partial,archives/partial,none,files}
    touch "$apt/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
        >"$apt/sources.list"
    local get=(apt-get -qq -o Dir::State="$apt" -o Dir::State::status="$apt/status"
        -o Dir::Cache="$apt" -o Dir::Etc::sourcelist="$apt/sources.list"
        -o Dir::Etc::sourceparts="$apt/none" -o APT::Architecture="$architecture"
        -o APT::Architectures="$architecture" -o Acquire::Languages=none -o Debug::NoLocking=1
        -o APT::Sandbox::User="$(id -un)")
    "${get[@]}" update
    "${get[@]}" install --download-only --no-install-recommends --yes "$@"
    for package in "$apt"/archives/*.deb; do dpkg-deb -x "$package" "$apt/files"; done
    mv "$apt/files" "$folder"
    rm -rf "$apt"
}

# Bookworm's own qemu crashes in onnxruntime. Trixie's is static, so it runs on either.
unpack "$arm/qemu" trixie "$(dpkg --print-architecture)" qemu-user
unpack "$arm/root" bookworm arm64 python3 libstdc++6 libgomp1
"$uv" pip install --quiet --python "$python" --target "$arm/site" --compile-bytecode \
    --python-version 3.11 --python-platform aarch64-manylinux_2_28 --only-binary :all: \
    --constraint requirements.lock cryptography numba onnxruntime opencv-python-headless \
    platformdirs pydantic tzdata hypothesis matplotlib onnx pillow-heif pytest scikit-image \
    scikit-learn rich skl2onnx

# Its own name is passed on, so that a test which starts `sys.executable` is emulated too.
cat >"$arm/python" <<EOF
#!/bin/sh
unset PYTHONDONTWRITEBYTECODE PYTHONPYCACHEPREFIX
export PYTHONHOME="$arm/root/usr" PYTHONPATH="$PWD:$arm/site" PYTHONNOUSERSITE=1
export NUMBA_CACHE_DIR="\${NUMBA_CACHE_DIR:-$arm/cache}" OPENBLAS_NUM_THREADS=1
exec "$arm/qemu/usr/bin/qemu-aarch64" -cpu cortex-a72 -L "$arm/root" -0 "\$0" \\
    "$arm/root/usr/bin/python3.11" "\$@"
EOF
chmod +x "$arm/python"

trial=$(mktemp -d)
trap 'rm -rf "$trial"' EXIT
"$python" -m tests.campaigns.arm.decisions make "$trial" "$data"
echo "Emulating. After a change to the pipeline its kernels compile first, for some minutes..."
tests=passed
PALMGATE_DATA=$data "$arm/python" -m pytest -q -p no:cacheprovider "${@:-tests/device/pipeline}" ||
    tests=FAILED
status=0
"$arm/python" -m tests.campaigns.arm.decisions check "$trial" || status=1
echo "The pipeline's tests on aarch64: $tests."
[ $tests = passed ] && exit $status
