"""Image files, as cameras and phones save them, read as upright grey pixels."""

import re
import warnings
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from device.pipeline.arrays import Grey
from tools.common.uploads import Upload

# Naming the formats keeps Pillow from handing a file to its rarer decoders, or to Ghostscript.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "HEIF", "PPM")
EXTENSIONS = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".heic", ".heif", ".hif", ".avif", ".pgm", ".ppm"),
}
MAX_PIXELS = 210_000_000  # "200 megapixel" sensors give up to 201.3 million
# Larger images are read at a quarter of their width, which is still more than a frame keeps.
FULL_SIZE_PIXELS, SHRINK = 52_000_000, 4
MAX_BYTES = 640_000_000  # the largest image as uncompressed RGB is 630 MB
CLUTTER = {".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"}

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is lower


class ImageError(Exception):
    """A file cannot be read as an image. The message names the cause but not the file."""


def read_image(path: Path | str | Upload) -> Grey:
    """Decode an image, at a smaller scale if it is very large. What is transparent is black."""
    source = path if isinstance(path, Upload) else Path(path)
    try:
        if isinstance(source, Path):
            _check_file(source)
        with (
            warnings.catch_warnings(action="ignore"),  # of damaged metadata, and of large sizes
            source.open("rb") as file,  # given a path, Pillow scrambles a rotated raw TIFF
            Image.open(file, formats=FORMATS) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if image.mode == "RGB" and any(";16" in str(tile.args) for tile in image.tile):
                return _read_deep_colour(image, source)
            return _upright(_grey(_shrunk(image), image), image)
    except FileNotFoundError:
        raise ImageError("no such file") from None
    except PermissionError:
        raise ImageError("no permission to read the file") from None
    except Image.DecompressionBombError:
        raise ImageError(f"too large: the limit is {MAX_PIXELS // 10**6} megapixels") from None
    except MemoryError:
        raise ImageError("too large for this computer's memory: save it as a JPEG") from None
    except UnidentifiedImageError:
        raise ImageError(
            "not a JPEG, PNG, BMP, TIFF, WebP, HEIC or AVIF image, or a truncated or damaged one"
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        raise ImageError(f"truncated or damaged image ({str(error).strip()})") from None


def is_clutter(path: Path) -> bool:
    """Whether this is something that operating systems leave in folders."""
    return path.name.startswith("._") or path.name.lower() in CLUTTER


def is_image(path: Path) -> bool:
    """Whether a file in a folder is meant as an image, going by its name."""
    return path.suffix.lower() in EXTENSIONS and not is_clutter(path) and not path.is_dir()


def list_folders(folder: Path) -> list[Path]:
    """The folders directly inside a folder, without clutter, in natural order."""
    return [entry for entry in _entries(folder) if entry.is_dir()]


def list_images(folder: Path) -> list[Path]:
    """The image files in and below a folder, without clutter, in natural order (2 before 10)."""
    images = []
    for entry in _entries(folder):
        if entry.is_dir():
            images += [] if entry.is_symlink() else list_images(entry)
        elif is_image(entry):
            images.append(entry)
    return images


def _entries(folder: Path) -> list[Path]:
    def natural(entry: Path) -> tuple[str, str]:
        return re.sub(r"\d+", lambda run: run[0].zfill(20), entry.name.casefold()), entry.name

    visible = (entry for entry in folder.iterdir() if not entry.name.startswith("."))
    return sorted((entry for entry in visible if not is_clutter(entry)), key=natural)


def _check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise ImageError("a folder, not an image" if path.is_dir() else "not a regular file")
    if size == 0:
        raise ImageError("empty file")
    if size > MAX_BYTES:
        raise ImageError(f"too large: the limit is {MAX_BYTES // 10**6} MB")


def _shrunk(image: Image.Image) -> Image.Image:
    """A JPEG is decoded at the smaller scale. Other formats are decoded whole, then shrunk."""
    if image.width * image.height <= FULL_SIZE_PIXELS:
        return image
    size = max(image.width // SHRINK, 1), max(image.height // SHRINK, 1)
    return image if image.draft("L", size) else image.resize(size, Image.Resampling.BOX)


def _grey(image: Image.Image, opened: Image.Image) -> Grey:
    """`opened` is the image as it came from the file, with its tags."""
    if image.mode.startswith(("I", "F")):
        grey = _from_deep(np.asarray(image))
        zero_is_white = (
            getattr(opened, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
        )
        return ~grey if zero_is_white else grey
    if image.has_transparency_data:
        shade, alpha = image.convert("RGBA").convert("LA").split()
        return np.array(Image.composite(shade, Image.new("L", image.size), alpha))
    return np.array(image.getchannel("L") if image.mode == "LAB" else image.convert("L"))


def _upright(grey: Grey, image: Image.Image) -> Grey:
    """Apply the EXIF orientation. Pillow's own way rewrites all the metadata, and fails on some."""
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except SyntaxError:  # the metadata is damaged, but the pixels are whole
        return grey
    turns = {3: 2, 4: 2, 5: 3, 6: 3, 7: 1, 8: 1}.get(orientation or 1, 0)
    turned = np.rot90(grey, turns)
    return np.ascontiguousarray(np.fliplr(turned) if orientation in (2, 4, 5, 7) else turned)


def _read_deep_colour(image: Image.Image, source: Path | Upload) -> Grey:
    """Pillow keeps only the high byte of 16-bit colour, which is next to nothing of 10 or 12."""
    image.load()  # it does notice truncation
    with source.open("rb") as file:
        values = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_ANYDEPTH)  # upright
    if values is None:
        raise ValueError("its 16-bit colour cannot be decoded")
    if values.size > FULL_SIZE_PIXELS:
        values = cv2.resize(values, None, None, 1 / SHRINK, 1 / SHRINK, cv2.INTER_AREA)
    return _from_deep(values)


def _from_deep(values: np.ndarray) -> Grey:
    """Scale to 8 bits, where Pillow would clip. Cameras put 10, 12 or 14 bits in a 16-bit file."""
    pixels = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0).clip(0)
    peak = float(np.percentile(pixels[::4, ::4], 99.9))  # not the maximum: a pixel may be stuck
    whites = (1, 255) if values.dtype.kind == "f" else (255,)
    white = next((top for top in (*whites, 1023, 4095, 16383, 65535) if peak <= top), peak)
    return np.rint(np.minimum(pixels, white) * (255 / white)).astype(np.uint8)
