"""The wheel, installed and run outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.rig import ROOT


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a user who has installed the wheel. Its libraries are this one's."""
    folder, python = tmp_path_factory.mktemp("installed"), sys.executable
    call(python, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    (wheel,) = folder.glob("*.whl")
    call(
        python, "-m", "pip", "install", "--no-deps", "--no-index", "--target", folder / "lib", wheel
    )
    environment = os.environ | {
        "PATH": f"{folder / 'lib' / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(folder / "lib"),
        "NUMBA_CACHE_DIR": str(folder / "cache"),
    }
    script = "import device, tools; print(device.__file__, tools.__file__)"
    assert call(python, "-c", script, env=environment, cwd=folder).count(str(folder / "lib")) == 2
    return environment


def test_the_wheel_holds_every_file_but_those_of_research(installed):
    def files(root):
        paths = (path for top in ("device", "tools") for path in (root / top).rglob("*.*"))
        return {path.relative_to(root).as_posix() for path in paths if path.suffix != ".pyc"}

    lib, sources = Path(installed["PYTHONPATH"]), files(ROOT)
    assert files(lib) == {name for name in sources if not name.startswith("tools/research/")}
    assert {"tools/training/reference.npz", "device/models/forest.onnx"} <= files(lib)
    assert (lib / "share/palmgate/systemd/install.sh").is_file()
    assert "selftest" in call("palmgate-door", "--help", env=installed, cwd=lib.parent)


def test_the_wheel_runs_the_demo(installed, tmp_path):
    out = call("palmgate", "demo", env=installed, cwd=tmp_path)
    assert out.endswith("6 of 6 members' palms matched; 4 of 4 strangers refused.\n")
    assert (tmp_path / "palmgate-demo" / "steps.png").is_file()


def test_no_command_opens_a_network_socket(installed, hands, tmp_path):
    """strace sees native libraries too. It also fails each attempt, so nothing can get out."""
    if not shutil.which("strace"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("strace is not installed")
    script = """
        palmgate demo; palmgate init site; cd site
        palmgate enroll Ada "$1" "$2"; palmgate train; palmgate identify "$3"; palmgate people
        palmgate revoke Ada; palmgate reinstate Ada; palmgate erase Ada --yes
    """
    unset = {"ORT_DISABLE_TELEMETRY", "PALMGATE_SITE"}  # the product must see to the first itself
    environment = {name: value for name, value in installed.items() if name not in unset}
    strace = ["strace", "-f", "--seccomp-bpf", "-o", "trace", "-e", "trace=socket,execve"]
    strace += ["-e", "inject=socket:error=EACCES"]
    call(*strace, "sh", "-ec", script, "sh", *hands, env=environment, cwd=tmp_path)
    trace = (tmp_path / "trace").read_text()
    assert '"erase"' in trace
    assert "AF_INET" not in trace
