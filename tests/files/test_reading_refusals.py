"""What cannot be read is refused in words, from the header where that is enough."""

import contextlib
import pickle
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import Problem
from app.files.reading import FORMATS
from tests.files.saving import (
    animation,
    by_numpy,
    by_pillow,
    by_tifffile,
    decoded,
    noise,
    opened,
    refusal,
)

RGB = noise((40, 56, 3))
FILES = {
    **{name: by_pillow(RGB, name) for name in ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "PPM")},
    "progressive JPEG": by_pillow(RGB, "JPEG", progressive=True),
    "12-bit JPEG": bytes(imagecodecs.jpeg8_encode(RGB * np.uint16(16), bitspersample=12)),
    "lossless WebP": by_pillow(RGB, "WEBP", lossless=True),
    "TIFF": by_tifffile(RGB),
    "tiled TIFF": by_tifffile(RGB, tile=(16, 16), compression="zlib"),
    "LZW TIFF": by_tifffile(RGB, rowsperstrip=8, compression="lzw"),
    "JPEG TIFF": by_tifffile(RGB, compression="jpeg"),
    "ImageJ TIFF": by_tifffile(np.moveaxis(RGB, 2, 0), imagej=True),
    "OME TIFF": by_tifffile(RGB[..., 0], ome=True),
    "NPY": by_numpy(RGB),
}


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_never_gives_part_of_a_picture(name):
    data, codes = FILES[name], set()
    for length in np.linspace(24, len(data) - 1, 25, dtype=int):
        try:
            # A cut through trailing metadata loses no pixels.
            assert np.array_equal(decoded(data[:length]), decoded(data)), length
        except Problem as problem:
            codes.add((problem.status, problem.code))
    assert codes == {(422, "damaged_image")}


@pytest.mark.parametrize("name", FILES)
@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=4))
def test_altered_bytes_give_the_promised_pixels_or_a_refusal(name, changes):
    data = bytearray(FILES[name])
    for at, value in changes:
        data[at] = value
    with contextlib.suppress(Problem):
        source = opened(bytes(data), max_pixels=1_000_000).source
        assert source.pixels.shape[:2] == (source.layout.height, source.layout.width)


@pytest.mark.parametrize("name", ["JPEG", "progressive JPEG", "PNG", "tiled TIFF"])
def test_a_hole_in_the_middle_is_damage(name):
    data = FILES[name]
    holed = data[: len(data) // 2] + data[len(data) * 3 // 4 :]
    assert refusal(holed).code == "damaged_image"


def test_a_jpeg_closed_after_being_cut_is_damage():
    source = opened(FILES["JPEG"][:-300] + b"\xff\xd9").source
    for load in (source.load, source.load_luma):
        with pytest.raises(Problem, match="damaged or incomplete JPEG"):
            load()


def test_a_stack_cut_after_its_first_page_is_not_taken_for_one_image():
    data = animation([RGB] * 4, "TIFF")
    assert refusal(data[: len(data) // 4 + 2]).code == "damaged_image"


@pytest.mark.parametrize(
    "data",
    [
        b"%PDF-1.7\n",
        b"<svg xmlns='http://www.w3.org/2000/svg'/>",
        b"BMW, Audi and Fiat are cars",
        b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom",
        pickle.dumps(RGB),
        *(by_pillow(RGB, name) for name in ("EPS", "PCX", "TGA", "ICO", "JPEG2000")),
    ],
    ids=lambda data: repr(data[:8]),
)
def test_other_formats_get_the_list_of_accepted_ones(data):
    problem = refusal(data)
    assert (problem.status, problem.code) == (415, "unsupported_format")
    assert all(name in problem.detail for name in FORMATS)


def test_a_refusal_names_its_field():
    for data, code in [(b"", "empty_file"), (FILES["PNG"][:99], "damaged_image")]:
        problem = refusal(data, field="mask")
        assert (problem.code, problem.members["errors"][0]["field"]) == (code, "mask")


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (by_numpy(np.array([[{}]], object)), "object"),
        (by_numpy(np.ones((2, 2), complex)), "complex"),
        (by_numpy(np.ones(5)), "(5,)"),
        (by_numpy(np.ones((0, 5))), "(0, 5)"),
        (by_tifffile(np.ones((2, 2), np.complex64)), "sample format"),
        (by_tifffile(RGB, compression="jpegxl"), "JPEGXL"),
    ],
    ids=range(6),
)
def test_a_form_that_is_not_read_is_named(data, named):
    problem = refusal(data)
    assert (problem.status, problem.code) == (422, "unsupported_image")
    assert named in problem.detail


@pytest.mark.parametrize("name", FILES)
def test_one_pixel_over_the_limit(name):
    assert decoded(FILES[name], max_pixels=40 * 56).shape[:2] == (40, 56)
    with pytest.raises(Problem, match=r"56×40.*2,239.*EDGECUT_MAX_PIXELS") as caught:
        opened(FILES[name], max_pixels=40 * 56 - 1)
    assert caught.value.status == 413


def test_a_small_file_that_claims_a_vast_image_is_refused_unread():
    png = bytearray(FILES["PNG"])
    png[16:24] = struct.pack(">II", 60_000, 60_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    size, vast = struct.pack(">HH", 40, 56), struct.pack(">HH", 60_000, 60_000)
    for data in (
        bytes(png),
        FILES["JPEG"].replace(size, vast, 1),
        FILES["GIF"][:6] + vast + FILES["GIF"][10:],
        b"P5 60000 60000 255\n",
    ):
        assert refusal(data).status == 413


def test_a_strip_cannot_hide_a_larger_picture():
    size, vast = struct.pack(">HHB", 40, 56, 3), struct.pack(">HHB", 60_000, 60_000, 3)
    assert "larger than declared" in refusal(FILES["JPEG TIFF"].replace(size, vast, 1)).detail


def test_channels_and_earlier_frames_count_towards_the_limit():
    cube = by_numpy(noise((10, 10, 9)))
    assert "900 values" in refusal(cube, channel=[0], max_pixels=200).detail
    film = animation(noise((12, 10, 10)), "GIF")
    assert decoded(film, page=7, max_pixels=100).shape[:2] == (10, 10)
    assert refusal(film, page=8, max_pixels=100).status == 413


def test_metadata_cannot_claim_planes_that_are_not_there():
    ome = FILES["OME TIFF"].replace(
        b'SizeC="1" SizeZ="1" SizeT="1"', b'SizeZ="9999999999"  SizeT="1"'
    )
    assert ome != FILES["OME TIFF"]
    assert np.array_equal(decoded(ome), RGB[..., 0])
    assert refusal(FILES["ImageJ TIFF"].replace(b"images=3", b"images=9")).code == "damaged_image"


def test_an_upload_cannot_read_the_files_that_it_names(tmp_path, monkeypatch):
    def ome(uuid):
        planes = "".join(
            f'<TiffData FirstC="{c}"><UUID FileName="{c}.tif">urn:uuid:{c}</UUID></TiffData>'
            for c in (0, 1)
        )
        return (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{uuid}"><Image><Pixels Type="uint8" '
            'DimensionOrder="XYCZT" SizeX="56" SizeY="40" SizeC="2" SizeZ="1" SizeT="1">'
            f"{planes}</Pixels></Image></OME>"
        )

    monkeypatch.chdir(tmp_path)
    (tmp_path / "1.tif").write_bytes(by_tifffile(RGB[..., 1], description=ome(1), metadata=None))
    upload = by_tifffile(RGB[..., 0], description=ome(0), metadata=None)
    assert np.array_equal(decoded(upload), RGB[..., 0])
