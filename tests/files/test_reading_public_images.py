"""Every public image decodes to its expected values, its twin, or another decoder's pixels."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from app.errors import Problem
from tests.files.saving import decoded, mean_error, opened, refusal


def as_rgba(file):
    pixels, layout = file.source.pixels, file.source.layout
    colors = pixels[..., :3] if layout.rgb else pixels[..., [0, 0, 0]]
    opaque = np.full(colors.shape[:2], np.iinfo(pixels.dtype).max, pixels.dtype)
    return np.dstack([colors, pixels[..., -1] if layout.alpha else opaque])


def shown_by_pillow(path, page=0):
    with Image.open(path) as picture:
        picture.seek(page)
        return np.asarray(ImageOps.exif_transpose(picture).convert("RGBA"))


def test_every_form_of_png_gives_the_suites_values(data_folder):
    paths = sorted((data_folder / "formats/pngsuite").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        values = json.loads((path.parent / "expected_rgba" / f"{path.stem}.json").read_text())
        found = as_rgba(opened(path.read_bytes()))
        expected = np.reshape(values, found.shape)
        visible = expected[..., 3] > 0
        assert np.array_equal(found[..., 3], expected[..., 3]), path.name
        assert np.array_equal(found[visible], expected[visible]), path.name


def test_the_eight_orientations_show_one_picture(data_folder):
    folder = data_folder / "formats/exif-orientation"
    upright = decoded((folder / "Landscape_1.jpg").read_bytes())
    for orientation in range(2, 9):
        file = opened((folder / f"Landscape_{orientation}.jpg").read_bytes())
        assert file.orientation == orientation
        assert mean_error(file.source.pixels, upright) < 4  # each has its number written on it


def test_eight_bit_files_decode_as_pillow_shows_them(data_folder):
    paths = [*(data_folder / "formats/pillow").iterdir(), *(data_folder / "photos").iterdir()]
    compared = 0
    for path in paths:
        if path.suffix in (".txt", ".HEIC"):
            continue
        pages = opened(path.read_bytes(), page=0).pages
        for page in {0, pages // 2, pages - 1}:
            file = opened(path.read_bytes(), page=page)
            if file.source.layout.dtype == np.uint8:
                found, expected = as_rgba(file), shown_by_pillow(path, page)
                visible = expected[..., 3] > 0
                assert np.array_equal(found[..., 3], expected[..., 3]), path.name
                assert mean_error(found[visible], expected[visible]) < 0.5, path.name
                compared += 1
    assert compared > 40


@pytest.mark.parametrize(
    "name",
    [
        "10ct_32bit_128.tiff",
        "12bit.cropped.tif",
        "16bit.MM.cropped.tif",
        "16bit.cropped.tif",
        "16bit.deflate.tif",
        "16bit.s.tif",
        "hopper.pfm",
        "hopper_16bit.pgm",
    ],
)
def test_deep_gray_files_keep_their_values(data_folder, name):
    path = data_folder / "formats/pillow" / name
    with Image.open(path) as picture:
        assert np.array_equal(decoded(path.read_bytes()), np.asarray(picture))


@pytest.mark.parametrize(
    ("name", "twin", "tolerance"),
    [
        ("pillow/tiff_16bit_RGB.tiff", "pillow/tiff_16bit_RGB_target.png", 0.6),
        ("pillow/tiff_strip_planar_16bit_RGB.tiff", "pillow/tiff_16bit_RGB_target.png", 0.6),
        ("pillow/tiff_16bit_RGBa.tiff", "pillow/tiff_16bit_RGBa_target.png", 2.5),
        ("pillow/hopper.Lab.tif", "pillow/hopper.png", 4),
        ("pillow/hopper4I.tif", "pillow/hopper4.tif", 0),
        ("heif/L_8__128x128.heif", "heif/L_8__128x128.png", 1),
        ("heif/RGB_8__128x128.heif", "heif/RGB_8__128x128.png", 2),
        ("heif/RGBA_8__128x128.heif", "heif/RGBA_8__128x128.png", 2),
        ("heif/RGB_10__128x128.heif", "heif/RGB_16__128x128.png", 2),
    ],
)
def test_a_file_matches_its_twin(data_folder, name, twin, tolerance):
    both = [as_rgba(opened((data_folder / "formats" / one).read_bytes())) for one in (name, twin)]
    assert both[0].dtype == (np.uint16 if "16" in twin + name else np.uint8)
    assert mean_error(*(one / np.iinfo(one.dtype).max * 255 for one in both)) <= tolerance


@pytest.mark.parametrize("name", ["L_16__128x128.png", "RGB_16__128x128.png"])
def test_sixteen_bit_png_matches_opencv(data_folder, name):
    path = data_folder / "formats/heif" / name
    expected = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))[..., ::-1]
    assert np.array_equal(opened(path.read_bytes()).source.pixels, expected)


@pytest.mark.parametrize("name", ["photos/iphone_13_pro_max.HEIC", "formats/heif/arrow.heic"])
def test_a_phones_heic_is_upright_once(data_folder, name):
    pixels = decoded((data_folder / name).read_bytes())
    assert pixels.shape == (4032, 3024, 3)
    assert pixels[::16, ::16].std() > 10


def test_only_stacks_and_animations_ask_for_a_page(data_folder):
    asking = {}
    for path in (data_folder / "formats").glob("*/*.*"):
        try:
            opened(path.read_bytes())
        except Problem as problem:
            if path.suffix != ".txt":
                asking[path.name] = (problem.code, problem.members["pages"])
    assert asking == {
        "iss634.gif": ("ambiguous_page", 42),
        "iss634.webp": ("ambiguous_page", 42),
        "multipage.tiff": ("ambiguous_page", 3),
    }


def test_a_heic_collection_has_its_main_image_first(data_folder):
    data = (data_folder / "formats/heif/zPug_3.heic").read_bytes()
    assert np.array_equal(decoded(data), decoded(data, page=0))
    shapes = [decoded(data, page=page).shape for page in range(3)]
    assert shapes == [(64, 64), (64, 64, 3), (64, 96, 3)]


@pytest.mark.parametrize("name", ["RGB_8__128x128.heif", "RGB_10__128x128.heif", "arrow.heic"])
@pytest.mark.parametrize("part", [0.1, 0.6, 0.99])
def test_a_truncated_heic_is_refused(data_folder, name, part):
    data = (data_folder / "formats/heif" / name).read_bytes()
    assert refusal(data[: int(part * len(data))]).code == "damaged_image"


def test_a_heic_whose_end_was_never_written_is_refused(data_folder):
    data = (data_folder / "formats/heif/arrow.heic").read_bytes()
    assert refusal(data[: len(data) // 2].ljust(len(data), b"\0")).code == "damaged_image"
