"""Each format in its many forms, written by another library and read back."""

import io
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from tests.files.saving import (
    animation,
    by_numpy,
    by_pillow,
    by_tifffile,
    decoded,
    exif_with,
    gradient,
    mean_error,
    noise,
    opened,
    refusal,
)

TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
RGB = gradient()


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("shape", [(1, 1), (9, 13), (9, 13, 3)])
def test_tiff_and_npy_keep_every_type_exactly(dtype, order, shape):
    pixels = noise(shape, dtype)
    tiff = by_tifffile(pixels, byteorder=order, photometric="rgb" if len(shape) == 3 else None)
    for data in (tiff, by_numpy(pixels.astype(order + dtype))):
        assert decoded(data).dtype == pixels.dtype
        assert np.array_equal(decoded(data), pixels)


@pytest.mark.parametrize(
    "compression", [None, "lzw", "zlib", "packbits", "lzma", "zstd", "png", "jpeg2000"]
)
@pytest.mark.parametrize("storage", [{"rowsperstrip": 7}, {"tile": (16, 32)}, {"bigtiff": True}])
def test_tiff_in_any_compression_and_storage(compression, storage):
    pixels = noise((40, 56, 3), np.uint16)
    options = {"compression": compression, "photometric": "rgb", **storage}
    assert np.array_equal(decoded(by_tifffile(pixels, **options)), pixels)
    planar = by_tifffile(np.moveaxis(pixels, 2, 0), planarconfig="separate", **options)
    assert np.array_equal(decoded(planar), pixels)


@pytest.mark.parametrize("compression", ["raw", "group3", "group4", "tiff_ccitt", "packbits"])
def test_one_bit_tiff_is_black_and_white(compression):
    ink = noise((20, 37)) > 128
    assert np.array_equal(decoded(by_pillow(ink, "TIFF", compression=compression)), ink * 255)


@pytest.mark.parametrize(("bits", "gain"), [(2, 85), (4, 17), (10, 1), (12, 1), (14, 1), (24, 1)])
def test_odd_depths_fill_eight_bits_or_keep_their_units(bits, gain):
    values = (noise((8, 16), np.uint32) >> (32 - bits)).astype(np.min_scalar_type(2**bits - 1))
    assert np.array_equal(decoded(by_tifffile(values, bitspersample=bits)), values * gain)


@pytest.mark.parametrize(
    ("name", "mode", "options", "tolerance"),
    [
        ("JPEG", "RGB", {"progressive": True}, 2),
        ("JPEG", "RGB", {"keep_rgb": True}, 2),
        ("JPEG", "CMYK", {}, 2),
        ("TIFF", "RGB", {"compression": "jpeg"}, 2),
        ("TIFF", "YCbCr", {"compression": "jpeg"}, 2),
        ("TIFF", "CMYK", {"compression": "jpeg"}, 2),
        ("TIFF", "YCbCr", {}, 2),
        ("TIFF", "CMYK", {}, 0),
        ("TIFF", "LAB", {}, 1),
        ("TIFF", "P", {}, 15),
        ("WEBP", "RGB", {}, 3),
        ("WEBP", "RGB", {"lossless": True}, 0),
        ("AVIF", "RGB", {}, 2),
        ("GIF", "RGB", {}, 4),
        ("BMP", "RGB", {}, 0),
        ("BMP", "P", {}, 15),
        ("PPM", "RGB", {}, 0),
    ],
)
def test_every_colour_model_becomes_rgb(name, mode, options, tolerance):
    file = opened(by_pillow(Image.fromarray(RGB).convert(mode), name, **options))
    assert file.source.layout.rgb
    assert mean_error(file.source.pixels, RGB) <= tolerance


@pytest.mark.parametrize("compression", ["jpeg", "webp"])
def test_lossy_tiles(compression):
    assert mean_error(decoded(by_tifffile(RGB, compression=compression, tile=(32, 32))), RGB) < 3


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".ppm", ".pam"])
def test_sixteen_bit_colour_keeps_its_precision(suffix):
    pixels = noise((9, 13, 3), np.uint16)
    written = pixels if suffix == ".pam" else pixels[..., ::-1]  # OpenCV leaves PAM as it is
    assert np.array_equal(decoded(cv2.imencode(suffix, written)[1].tobytes()), pixels)


@pytest.mark.parametrize("bits", [8, 10, 12])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_avif_fills_its_type_at_any_depth(bits, channels):
    fractions = np.dstack([RGB, RGB[..., 0]])[..., :channels].squeeze() / 255
    values = np.rint(fractions * (2**bits - 1)).astype(np.uint8 if bits == 8 else np.uint16)
    found = decoded(bytes(imagecodecs.avif_encode(values, 100, speed=10, bitspersample=bits)))
    assert mean_error(found / np.iinfo(values.dtype).max, fractions) < 0.002


def test_twelve_bit_and_lossless_jpeg():
    deep = RGB[..., 0] * np.uint16(16)
    assert (
        mean_error(decoded(bytes(imagecodecs.jpeg8_encode(deep, 98, bitspersample=12))), deep) < 4
    )
    exact = noise((9, 13), np.uint16)
    data = imagecodecs.jpeg8_encode(exact, lossless=True, bitspersample=16)
    assert np.array_equal(decoded(bytes(data)), exact)


@pytest.mark.parametrize("options", [{}, {"keep_rgb": True}, {"exif": exif_with(6)}])
def test_a_jpegs_luma_is_that_of_its_colours(options):
    source = opened(by_pillow(RGB, "JPEG", **options)).source
    assert mean_error(source.load_luma(), source.pixels @ [0.299, 0.587, 0.114]) < 0.5


def test_quirks_of_cameras_are_not_damage():
    data = by_pillow(RGB, "JPEG")
    for quirky in (
        data + b"a video follows",
        data[:-2] + bytes(20) + data[-2:],
        data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
        data.replace(b"JFIF\0\1", b"JFIF\0\2"),
        data[:2] + b"\xff\xe1\0\x10Exif\0\0II*\0\xff\xff\xff\x7f" + data[2:],
    ):
        assert np.array_equal(decoded(quirky), decoded(data))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P1\n# ink is 1\n3 2\n101\n0 1 0", [[0, 255, 0], [255, 0, 255]]),
        (b"P2 2 1 15\n0 # dark\n15\n", [[0, 255]]),
        (b"P3\n1 1\n4095\n1 2 4095\n", [[[1, 2, 4095]]]),
        (b"P4\n3 2\n\xa0\x40", [[0, 255, 0], [255, 0, 255]]),
        (b"P5\n2 1\n255\n\n#", [[10, 35]]),
        (b"Pf\n1 2\n1.0\n" + np.array([1.5, -2], ">f4").tobytes(), [[-2], [1.5]]),
        (b"PF\n1 1\n-1.0\n" + np.array([1, 2, 3], "<f4").tobytes(), [[[1, 2, 3]]]),
    ],
)
def test_netpbm(data, expected):
    assert decoded(data).tolist() == expected


@pytest.mark.parametrize("name", ["PNG", "TIFF", "WEBP", "AVIF", "JPEG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_as_viewers_do(name, orientation):
    exif = exif_with(orientation)
    stored = Image.fromarray(gradient(300, 20))
    stored.info["exif"] = exif.tobytes()
    expected = np.asarray(ImageOps.exif_transpose(stored))
    file = opened(by_pillow(stored, name, exif=exif))
    assert (file.describe()["height"], file.describe()["width"]) == expected.shape[:2]
    assert file.orientation == orientation
    assert mean_error(file.source.pixels, expected) < 3


@pytest.mark.parametrize("name", ["PNG", "TIFF", "WEBP", "AVIF", "GIF"])
def test_transparency_is_the_last_channel(name):
    alpha = np.where(RGB[..., 0] > 128, 255, 0).astype(np.uint8)
    source = opened(by_pillow(np.dstack([RGB, alpha]), name, quality=100)).source
    assert source.layout.alpha
    assert np.array_equal(source.pixels[..., 3], alpha)


def test_tiff_alpha_in_each_of_its_forms():
    pixels = np.array([[[100, 50, 0, 128]]], np.uint8)
    premultiplied = by_tifffile(pixels, photometric="rgb", extrasamples=["assocalpha"])
    assert decoded(premultiplied).tolist() == [[[199, 100, 0, 128]]]
    infrared = by_tifffile(pixels, photometric="rgb", extrasamples=["unspecified"])
    assert not opened(infrared).source.layout.alpha
    assert opened(cv2.imencode(".tiff", pixels)[1].tobytes()).source.layout.alpha
    extras = ["unassalpha", "unspecified", "unspecified"]
    alpha_second = by_tifffile(pixels, photometric="minisblack", extrasamples=extras)
    assert decoded(alpha_second).tolist() == [[[100, 0, 128, 50]]]


def test_a_maps_no_data_value_is_nan():
    heights = np.array([[3, -9999]], np.float32)
    data = by_tifffile(heights, extratags=[(42113, "s", 0, "-9999")])
    assert np.array_equal(decoded(data), [[3, np.nan]], equal_nan=True)


def test_imagej_display_table_leaves_the_measurements():
    values, table = noise((9, 13)), noise((3, 256), np.uint16)
    assert np.array_equal(decoded(by_tifffile(values, imagej=True, colormap=table)), values)
    assert np.array_equal(decoded(by_tifffile(values, colormap=table)), table.T[values])


@pytest.mark.parametrize("name", ["GIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_each_frame_is_a_page(name):
    frames = np.full((3, 16, 24, 3), 200, np.uint8)
    for index, frame in enumerate(frames):
        frame[4:12, 8 * index : 8 * index + 8] = 40
    data = animation(frames, name, lossless=True)
    for page, frame in enumerate(frames):
        assert mean_error(decoded(data, page=page)[..., :3], frame) < 1
    assert "has 3 pages" in refusal(data).detail
    assert refusal(data, page=3).members["errors"][0]["field"] == "page"


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"ome": True}),
        ("TCZYX", {"ome": True, "compression": "zlib"}),
        ("CTZYX", {}),
    ],
)
def test_a_hyperstack_has_channels_and_pages(axes, options):
    stack = noise((2, 4, 3, 9, 13), np.uint16)
    stored = stack.transpose(["TZCYX".index(axis) for axis in axes])
    data = by_tifffile(stored, metadata={"axes": axes}, photometric="minisblack", **options)
    file = opened(data, page=6)
    assert (file.pages, file.source.layout.rgb) == (8, False)
    assert np.array_equal(file.source.pixels, np.moveaxis(stack[1, 2], 0, 2))


def test_ome_planes_are_taken_from_where_the_metadata_puts_them():
    stack = noise((2, 9, 13))
    description = (
        '<OME><Image><Pixels DimensionOrder="XYZCT" SizeC="2" SizeZ="1" SizeT="1">'
        '<TiffData FirstC="1" IFD="0"/><TiffData FirstC="0" IFD="1"/></Pixels></Image></OME>'
    )
    data = by_tifffile(stack, description=description, metadata=None)
    assert np.array_equal(decoded(data), np.dstack(stack[::-1]))


@pytest.mark.parametrize("metadata", [{}, {"axes": "YXC"}])
def test_channels_saved_last_by_tifffile_are_channels(metadata):
    pixels = noise((9, 13, 2), np.uint16)
    assert np.array_equal(decoded(by_tifffile(pixels, metadata=metadata)), pixels)


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}])
def test_rgb_stays_rgb_in_microscopy_files(options):
    source = opened(by_tifffile(RGB, **options)).source
    assert source.layout.rgb
    assert np.array_equal(source.pixels, RGB)


@pytest.mark.parametrize("thumbnail_first", [False, True])
@pytest.mark.parametrize("ome", [False, True])
def test_a_thumbnail_is_not_a_page(thumbnail_first, ome):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, ome=ome) as writer:
        for pixels, kind in [(RGB, 0), (RGB[::4, ::4], 1)][:: -1 if thumbnail_first else 1]:
            writer.write(pixels, subfiletype=kind)
    assert np.array_equal(decoded(file.getvalue()), RGB)


def test_an_mpo_is_its_main_picture():
    assert mean_error(decoded(animation([RGB, 255 - RGB], "MPO")), RGB) < 2


def test_npy_shapes():
    stack = noise((3, 9, 70))
    assert np.array_equal(decoded(by_numpy(np.asfortranarray(RGB))), RGB)
    assert np.array_equal(decoded(by_numpy(stack), page=2), stack[2])
    assert np.array_equal(decoded(by_numpy(stack), channel=[0]), stack)
    assert np.array_equal(decoded(by_numpy(np.stack([255 - RGB, RGB])), page=1), RGB)


def test_threads_decode_side_by_side():
    names = ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "GIF", "BMP", "PPM"]
    files = [by_pillow(gradient(90, 60 + shift), name) for name in names for shift in range(3)]
    expected = list(map(decoded, files)) * 4
    with ThreadPoolExecutor(8) as pool:
        assert all(map(np.array_equal, pool.map(decoded, files * 4), expected))


@pytest.mark.parametrize(
    ("name", "mode"),
    [("JPEG", "RGB"), ("JPEG", "CMYK"), ("PNG", "RGB"), ("TIFF", "CMYK"), ("TIFF", "P")],
)
def test_the_memory_estimate_covers_the_arrays_made(name, mode):
    picture = Image.fromarray(gradient(600, 800)).convert(mode)
    file = opened(by_pillow(picture, name, exif=exif_with(6)))
    file.source.load()
    tracemalloc.start()
    file.source.load()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.05 * file.memory


def test_libraries_load_when_first_needed_or_on_warm_up():
    script = """
import sys
from app.files.reading import warm_up
libraries = {"PIL", "tifffile", "pi_heif", "imagecodecs", "simplejpeg"}
assert not libraries & set(sys.modules)
warm_up()
assert libraries <= set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
