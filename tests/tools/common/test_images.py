import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from tools.common.images import ImageError, list_folders, list_images, read_image
from tools.demo.hands import Hand

EXTENSIONS = ["JPG", "jpeg", "Png", "bmp", "TIF", "webp", "HEIC", "avif"]
ORIENTATION = 0x0112


@pytest.fixture(scope="module")
def grey():
    return Hand(1).show()[::2, ::2]


def difference(path, expected):
    read = read_image(path)
    assert (read.shape, read.dtype) == (expected.shape, np.uint8)
    return np.abs(read.astype(int) - expected).mean()


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_format_gives_the_same_pixels(grey, tmp_path, extension):
    path = tmp_path / f"hand.{extension}"
    options = {"compression": "tiff_lzw"} if extension == "TIF" else {"quality": 95}
    Image.fromarray(grey).convert("RGB").save(path, **options)
    assert difference(path, grey) < 1.5


@pytest.mark.parametrize(
    ("mode", "extension"),
    [("P", "png"), ("LA", "png"), ("RGBA", "png"), ("CMYK", "jpg"), ("F", "tif")],
)
def test_every_colour_mode_gives_the_same_pixels(grey, tmp_path, mode, extension):
    Image.fromarray(grey).convert(mode).save(path := tmp_path / f"hand.{extension}")
    assert difference(path, grey) < 2


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp", "heic", "avif"])
def test_a_photo_taken_sideways_is_turned_upright_once(grey, tmp_path, extension):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    Image.fromarray(np.rot90(grey)).save(
        path := tmp_path / f"hand.{extension}", exif=exif.tobytes()
    )
    assert difference(path, grey) < 3


@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_means_what_pillow_says(grey, tmp_path, orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    Image.fromarray(grey).save(path := tmp_path / "hand.png", exif=exif)
    with Image.open(path) as image:
        assert difference(path, np.array(ImageOps.exif_transpose(image))) == 0


def test_damaged_metadata_does_not_spoil_whole_pixels(grey, tmp_path):
    Image.fromarray(grey).save(path := tmp_path / "hand.png", exif=b"Exif\0\0nonsense")
    assert difference(path, grey) == 0


@pytest.mark.parametrize("extension", ["png", "tif"])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_deep_pixels_are_scaled_not_clipped(grey, tmp_path, bits, channels, extension):
    deep = np.rint(grey / 255 * (2**bits - 1)).astype(np.uint16)
    cv2.imwrite(path := str(tmp_path / f"hand.{extension}"), np.dstack([deep] * channels))
    assert difference(path, grey) < 0.1


def test_what_is_transparent_is_black(grey, tmp_path):
    hand = grey > 60
    cut_out = np.dstack((np.where(hand, grey, 255), hand * 255)).astype(np.uint8)
    Image.fromarray(cut_out).save(tmp_path / "hand.png")
    assert difference(tmp_path / "hand.png", grey * hand) == 0


def test_the_content_counts_and_not_the_extension(grey, tmp_path):
    Image.fromarray(grey).save(tmp_path / "hand.jpg", "PNG")
    assert difference(tmp_path / "hand.jpg", grey) == 0


def test_a_fifty_megapixel_photo_is_read(tmp_path):
    Image.new("L", (8192, 6144), 90).save(tmp_path / "big.jpg")
    assert read_image(tmp_path / "big.jpg").shape == (6144, 8192)


def test_a_two_hundred_megapixel_photo_is_decoded_at_a_smaller_scale(tmp_path, monkeypatch):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "big.jpg")
    monkeypatch.delattr(Image.Image, "resize")
    assert difference(tmp_path / "big.jpg", np.full((3060, 4080), 90)) == 0


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp", "heic", "avif"])
def test_a_very_large_photo_taken_sideways_comes_out_small_and_upright(
    grey, tmp_path, monkeypatch, extension
):
    monkeypatch.setattr("tools.common.images.FULL_SIZE_PIXELS", 1000)
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    sideways = Image.fromarray(np.rot90(grey)).convert("RGB")
    sideways.save(path := tmp_path / f"hand.{extension}", exif=exif.tobytes())
    assert difference(path, np.array(Image.fromarray(grey).reduce(4))) < 3


@pytest.mark.parametrize("channels", [1, 3])
def test_a_very_large_deep_image_is_shrunk_too(grey, tmp_path, monkeypatch, channels):
    monkeypatch.setattr("tools.common.images.FULL_SIZE_PIXELS", 1000)
    deep = np.dstack([grey.astype(np.uint16) * 257] * channels)
    cv2.imwrite(path := str(tmp_path / "hand.png"), deep)
    assert difference(path, np.array(Image.fromarray(grey).reduce(4))) < 1


@pytest.mark.parametrize("side", [14_500, 25_000, 100_000])
def test_an_oversized_image_is_refused_from_its_header(tmp_path, side):
    Image.new("L", (1, 1)).save(path := tmp_path / "huge.png")
    png = bytearray(path.read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    path.write_bytes(png)
    with pytest.raises(ImageError, match="limit is 210 megapixels"):
        read_image(path)


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("share", [0.002, 0.5, 0.95])
def test_a_truncated_file_is_an_error(grey, tmp_path, extension, share):
    Image.fromarray(grey).save(path := tmp_path / f"hand.{extension}")
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(ImageError, match="truncated"):
        read_image(path)


def test_what_is_no_image_is_named_for_what_it_is(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("hello")
    (tmp_path / "folder.jpg").mkdir()
    causes = {"empty": "empty", "text": "not a JPEG", "folder": "a folder", "gone": "no such file"}
    for name, cause in causes.items():
        with pytest.raises(ImageError, match=cause):
            read_image(tmp_path / f"{name}.jpg")


def test_listing_ignores_clutter_and_sorts_naturally(tmp_path):
    images = ["2.JPG", "10.HeiC", "11.avif", "left/1.png"]
    clutter = ["Thumbs.db", ".DS_Store", "._2.JPG", "notes.txt", "__MACOSX/1.jpg", ".git/1.png"]
    for name in images + clutter:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_images(tmp_path) == [tmp_path / name for name in images]
    assert list_folders(tmp_path) == [tmp_path / "left"]
