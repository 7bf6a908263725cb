import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from app.files.outputs.png import encode_png
from core.pictures.deflate import LAST_BLOCK, compress_piece


def inflated(*pieces):
    stream = b"".join(compress_piece(np.array(piece, np.uint8)) for piece in pieces)
    return zlib.decompress(stream + LAST_BLOCK, wbits=-15)


@settings(max_examples=200)
@given(st.lists(st.binary(max_size=40) | st.integers(0, 900).map(bytes), max_size=12))
def test_zlib_reads_any_pieces(parts):
    data = b"".join(parts)
    assert inflated(list(data), [], list(data[::-1])) == data + data[::-1]


def test_every_length_of_zeros():
    for words in range(1, 140):
        assert inflated([7] * 8 + [0] * 8 * words + [9]) == b"\7" * 8 + bytes(8 * words) + b"\t"


def test_very_uneven_counts_still_give_a_whole_code():
    counts = np.maximum(300_000 * 0.6 ** np.arange(256), 1).astype(int)
    data = np.random.default_rng(0).permutation(np.repeat(np.arange(256, dtype=np.uint8), counts))
    assert inflated(data) == data.tobytes()


def test_noise_grows_by_little():
    data = np.random.default_rng(0).integers(0, 256, 100_000, np.uint8)
    assert len(compress_piece(data)) < 1.01 * len(data)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 37), (37, 1), (5, 7, 2), (700, 601, 3), (9, 4, 4), (3, 600_000)]
)
def test_libpng_reads_the_same_pixels(shape, bits):
    random = np.random.default_rng(0)
    pixels = random.integers(0, 2**bits, shape, np.uint32) * (random.random(shape) < 0.1)
    data = encode_png(pixels, bits)
    assert np.array_equal(imagecodecs.png_decode(data), pixels)
    Image.open(io.BytesIO(data)).verify()

    # Readers may stop before the stream's own checksum; zlib does not.
    stream, at = b"", 8
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        stream += data[at + 8 : at + 8 + length] * (kind == b"IDAT")
        at += length + 12
    assert len(zlib.decompress(stream)) == pixels.size * bits // 8 + len(pixels)


def test_an_edge_map_is_about_as_small_as_zlib_makes_it():
    y, x = np.indices((900, 1200))
    edges = (np.hypot(x - 500, y - 400).astype(int) % 40 == 0) * np.uint8(255)
    assert len(encode_png(edges)) < 1.2 * len(imagecodecs.png_encode(edges, level=1))
