import errno
import io
import os

import pytest

from device.daemon.state.gallery_file import GalleryFile
from device.formats.envelope import GalleryError


def test_with_a_full_disk_a_gallery_goes_to_memory_only_if_it_fits(tmp_path, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", no_space)
    stream = io.BytesIO(b"palms")
    with pytest.raises(GalleryError, match="neither on its disk nor in memory"):
        GalleryFile(tmp_path).receive(stream, 1 << 60)
    file, on_disk = GalleryFile(tmp_path).receive(stream, 5)
    assert (file.read(5, 0), on_disk) == (b"palms", False)
