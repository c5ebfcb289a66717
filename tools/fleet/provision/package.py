"""What a door gets of Palmgate itself, packed from this installation or checkout."""

import base64
import hashlib
import io
import zipfile
from importlib import metadata
from pathlib import Path

import device
from tools.common.errors import SiteError

DEVICE = Path(device.__file__).parent
WHEEL = "Wheel-Version: 1.0\nGenerator: palmgate\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
SCRIPTS = "[console_scripts]\npalmgate-door = device.cli.main:main\n"


def system_folder() -> Path:
    """The repository's `systemd/`, which a wheel installs as data."""
    scripts = [DEVICE.parent / "systemd/install.sh"]
    scripts += [
        Path(f.locate()) for f in metadata.files("palmgate") or () if f.name == "install.sh"
    ]
    for script in scripts:
        if script.is_file():
            return script.parent
    raise SiteError("this installation of Palmgate lacks the door's files: install it again")


def system_files() -> bytes:
    """As a zip file. Git for Windows may have given them line ends that sh cannot read."""
    files = _files(system_folder())
    return _zipped({name: data.replace(b"\r\n", b"\n") for name, data in files.items()})


def wheel() -> tuple[str, bytes]:
    """Its name and contents. The same code gives the same bytes, by which a door knows it."""
    installed = metadata.distribution("palmgate")
    stem = f"palmgate-{installed.version}"
    info = {
        "METADATA": f"Metadata-Version: 2.1\nName: palmgate\nVersion: {installed.version}\n",
        "WHEEL": WHEEL,
        "entry_points.txt": SCRIPTS,
        **{name: installed.read_text(f"licenses/{name}") or "" for name in ("LICENSE", "NOTICE")},
    }
    files = {f"device/{name}": data for name, data in _files(DEVICE).items()}
    files |= {f"{stem}.dist-info/{name}": text.encode() for name, text in info.items()}
    lines = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join([*lines, f"{record},,\n"]).encode()
    return f"{stem}-py3-none-any.whl", _zipped(files)


def _files(folder: Path) -> dict[str, bytes]:
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    return {
        name: (folder / name).read_bytes()
        for name in names
        if (folder / name).is_file()
        and not any(part.startswith((".", "__pycache__")) for part in name.split("/"))
    }


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def _zipped(files: dict[str, bytes]) -> bytes:
    """Undated and uncompressed, as zlib's output differs between computers."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16  # Unix, a plain file
            archive.writestr(entry, data)
    return buffer.getvalue()
