"""Decoding an upload, header checks included, beside OpenCV."""

import io
from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from app.files.reading import open_image
from benchmarks import data
from benchmarks.harness import Row, race
from core.arrays import Array

AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR


def _pixels(file: bytes) -> Array:
    return open_image(file, max_pixels=10**8).source.pixels


def _luma(file: bytes) -> Array:
    return open_image(file, max_pixels=10**8).source.load_luma()


def _identical(ours: list[Array], theirs: list[Array]) -> str:
    for mine, other in zip(ours, theirs, strict=True):
        assert np.array_equal(np.atleast_3d(mine), np.atleast_3d(other)[..., ::-1])
    return "identical"


def _saved(pixels: Array, name: str, **options: object) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, name, **options)
    return file.getvalue()


def rows() -> Iterator[Row]:
    photos = data.folder() / "photos"
    jpeg = (photos / "jolla.jpg").read_bytes()
    pngs = [path.read_bytes() for path in sorted(photos.glob("*.png"))]
    sideways = Image.Exif()
    sideways[0x0112] = 6
    portrait = _saved(data.large_photo(), "JPEG", exif=sideways, quality=85)
    gray = data.large_photo("L")
    deep = gray * np.uint16(16) + np.random.default_rng(0).integers(0, 16, gray.shape, np.uint16)
    tiff = _saved(deep, "TIFF", compression="tiff_adobe_deflate")
    for task, files, ours, flags in [
        ("8 MP JPEG", [jpeg], _pixels, AS_STORED),
        ("8 MP JPEG, luma alone", [jpeg], _luma, cv2.IMREAD_GRAYSCALE),
        ("8 MP JPEG, turned upright", [portrait], _pixels, AS_STORED),
        ("3 MP PNG", pngs, _pixels, AS_STORED),
        ("8 MP 16-bit Deflate TIFF", [tiff], _pixels, AS_STORED),
    ]:

        def theirs(file: bytes, flags: int = flags) -> Array:
            return cv2.imdecode(np.frombuffer(file, np.uint8), flags)

        yield race(task, "OpenCV `imdecode`", ours, theirs, files, _identical)
