"""The real script, systemd's real tools and real pip, in a scratch root.

The wheel is a tiny stand-in with no dependencies, so that nothing is fetched or compiled.
"""

import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import pip
import pytest
from hatchling.builders.wheel import WheelBuilder

from device.daemon.state.proof import record_proof
from device.formats.config import read_config

ROOT = Path(__file__).parents[2]
WARMED = "import os; open(os.environ['NUMBA_CACHE_DIR'] + '/warm', 'a').close()"
# It hands over to the real module, in this environment.
RING = f"""import os, sys
os.chdir({str(ROOT)!r})
os.execv({sys.executable!r}, [{sys.executable!r}, "-m", "device.cli.ring", *sys.argv[1:]])
"""
QUARTERS = "ring_top = 18\r\nring_right = 19\r\n  ring_bottom=20\r\nring_left = 21 # west\r\n"

needs_root = pytest.mark.skipif(
    os.geteuid() != 0
    or not shutil.which("systemd-sysusers")
    or not Path("/usr/bin/python3").exists(),
    reason="needs root, systemd and the system's Python",
)


class Pi:
    def __init__(self, folder):
        self.folder, self.root = folder, folder / "root"
        self.boot = self.root / "boot/firmware/config.txt"
        self.boot.parent.mkdir(parents=True)
        self.boot.write_text("[pi4]\narm_boost=1")
        shutil.copytree(ROOT / "systemd", folder / "systemd")
        (folder / "systemd/requirements.lock").write_text("")
        (folder / "lent").mkdir()  # in place of the pip that apt would bring
        (folder / "lent/pip").symlink_to(Path(pip.__file__).parent)
        self.lent_pip = {"PYTHONPATH": str(folder / "lent")}

    def wheel(self, version, loader=WARMED, recipe=1):
        path = self.folder / f"palmgate-{version}-py3-none-any.whl"
        info = f"palmgate-{version}.dist-info"
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr("device/daemon/runtime/assembly.py", "")
            wheel.writestr("device/daemon/access/watch.py", "")
            wheel.writestr("device/pipeline/recipe.py", f"RECIPE = {recipe}")
            wheel.writestr("device/models/load.py", loader)
            wheel.writestr("device/cli/ring.py", RING)
            wheel.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: palmgate\nVersion: {version}\n"
            )
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{info}/RECORD", "")
        return path

    def install(self, *arguments):
        return subprocess.run(
            ["sh", self.folder / "systemd/install.sh", *arguments],
            env={**os.environ, "DESTDIR": str(self.root), "PIP_NO_INDEX": "1", **self.lent_pip},
            capture_output=True,
            text=True,
        )

    def files(self):
        found = {path: path.lstat() for path in self.root.rglob("*") if not path.is_dir()}
        found.pop(self.root / "run/palmgate-admin.lock", None)  # it names the last process
        return {path: (s.st_mode, s.st_uid, s.st_size, s.st_mtime_ns) for path, s in found.items()}


@pytest.fixture
def pi():
    with tempfile.TemporaryDirectory(prefix="palmgate ") as folder:
        Path(folder).chmod(0o755)  # the service's user has to get in, which tmp_path forbids
        yield Pi(Path(folder))


@needs_root
def test_installs_twice_and_upgrades_without_losing_anything(pi):
    first = pi.install(pi.wheel("1"), "osdp")
    assert first.returncode == 0, first.stderr
    config, state = pi.root / "etc/palmgate/door.toml", pi.root / "var/lib/palmgate"
    assert read_config(config).output == "osdp"
    assert (
        pi.root / "etc/systemd/system/multi-user.target.wants/palmgate-door.service"
    ).is_symlink()
    assert state.stat().st_mode & 0o777 == 0o700
    assert (pi.root / "var/cache/palmgate/warm").stat().st_uid == state.stat().st_uid != 0
    assert pi.boot.read_text().startswith("[pi4]\narm_boost=1\n")
    assert pi.boot.read_text().endswith("[all]\ndtparam=strict_gpiod\n")
    watchdog = pi.root / "etc/systemd/system.conf.d/palmgate-watchdog.conf"
    assert "\nRuntimeWatchdogSec=14\n" in watchdog.read_text()
    assert "until its ring light has passed the self-test" in first.stdout

    config.write_text('output = "relay"\n')
    (state / "door.key").write_text("key")
    before, wheel = pi.files(), pi.folder / "palmgate-1-py3-none-any.whl"
    assert pi.install(wheel, "osdp").returncode == 0
    assert pi.files() == before

    venv = pi.root / "opt/palmgate/venv"
    old = venv.resolve()
    assert pi.install(pi.wheel("2", loader="raise SystemExit('broken')")).returncode != 0
    assert venv.resolve() == old
    assert (old / "complete").exists()

    assert pi.install(pi.wheel("3")).returncode == 0
    assert sorted(venv.parent.iterdir()) == [venv, venv.resolve()]
    assert list(venv.glob("lib/*/site-packages/palmgate-3.dist-info"))
    assert (config.read_text(), (state / "door.key").read_text()) == ('output = "relay"\n', "key")


@needs_root
def test_an_upgrade_that_cannot_read_the_gallery_needs_a_new_one(pi, monkeypatch):
    assert pi.install(pi.wheel("1"), "relay").returncode == 0
    venv, new = pi.root / "opt/palmgate/venv", pi.folder / "new.gallery"
    for path, recipe in ((pi.root / "var/lib/palmgate/gallery", 1), (new, 2)):
        path.write_bytes(b"PALMGATE" + struct.pack("<II", 1, recipe))
    old, wheel = venv.resolve(), pi.wheel("2", recipe=2)
    assert "GALLERY=FILE" in pi.install(wheel).stderr
    assert venv.resolve() == old
    monkeypatch.setenv("GALLERY", str(new))
    assert pi.install(wheel).returncode == 0
    assert venv.resolve() != old


@pytest.fixture
def old(pi):
    """A door whose version, like 0.2.0, knows nothing of quarters."""
    assert pi.install(pi.wheel("1"), "relay").returncode == 0
    pi.venv, pi.config = pi.root / "opt/palmgate/venv", pi.root / "etc/palmgate/door.toml"
    (pi.venv / "checks-relief").unlink()
    pi.config.write_text('output = "relay"\n')
    pi.first, pi.next = pi.venv.resolve(), pi.wheel("2")
    return pi


@needs_root
def test_a_one_piece_ring_keeps_its_version_until_the_owner_accepts_prints(old):
    refused = old.install(old.next)
    assert (refused.returncode, old.venv.resolve()) == (2, old.first)
    assert "stays on its old version: its ring light is in one piece" in refused.stderr
    (line,) = (line for line in refused.stderr.splitlines() if "accept_prints" in line)

    old.config.write_text(f'output = "relay"\n[camera]\n{line}\n')  # under the wrong heading
    assert "door.toml: camera.accept_prints" in old.install(old.next).stderr
    old.config.write_text(f'{line}\noutput = "relay"\n')
    assert old.install(old.next).returncode == 0
    assert old.venv.resolve() != old.first
    assert read_config(old.config).accept_prints
    assert list(old.config.parent.iterdir()) == [old.config]


@needs_root
def test_quarters_are_kept_from_the_old_version_until_they_pass_the_self_test(old):
    text = f'output = "relay"\r\n[pins]\r\nrelay = 9\r\n{QUARTERS}'
    old.config.write_bytes(text.encode("utf-8-sig"))
    config = read_config(old.config).model_copy(update={"state": old.root / "var/lib/palmgate"})
    record_proof(config, simulated=True)
    refused = old.install(old.next)
    assert (refused.returncode, old.venv.resolve()) == (2, old.first)
    assert "has not passed the self-test" in refused.stderr
    assert tomllib.loads(old.config.read_text()) == {"output": "relay", "pins": {"relay": 9}}

    record_proof(config)
    assert old.install(old.next).returncode == 0
    assert old.venv.resolve() != old.first
    assert old.config.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the wheel"),
        (["absent.whl", "relay"], "there is no absent.whl"),
        ([None], "relay or osdp"),
        ([None, "wiegand"], "not wiegand"),
    ],
)
def test_bad_arguments_change_nothing(pi, arguments, message):
    before = pi.files()
    result = pi.install(*(argument or pi.wheel("1") for argument in arguments))
    assert result.returncode == 2
    assert message in result.stderr
    assert pi.files() == before


def test_the_wheel_carries_the_service(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    names = zipfile.ZipFile(wheel).namelist()
    shipped = {Path(name).name for name in names if "/share/palmgate/systemd/" in name}
    assert shipped == {path.name for path in (ROOT / "systemd").rglob("*.*")} | {"palmgate-door"}


def test_what_the_script_imports_to_warm_the_cache_exists():
    modules = re.findall(r"device(?:\.\w+)+", (ROOT / "systemd/install.sh").read_text())
    assert modules
    assert all((ROOT / f"{module.replace('.', '/')}.py").exists() for module in modules)
