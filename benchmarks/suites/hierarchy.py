"""The hierarchy beside scikit-image's normalized cut; large images; cutting again; the cues."""

import io
import tracemalloc
from collections.abc import Iterator

from PIL import Image

import core
from benchmarks.bsds import Score, samples
from benchmarks.data import large_photo, small_photos
from benchmarks.harness import Row, race
from benchmarks.suites.spectral import by_scikit_image, median_time, resized
from core.arrays import Array
from core.cues.contour import contour_strength
from core.cues.texture import texture_features


def labels_of(photo: Array) -> Array:
    return core.hierarchy(photo).labels


def rival_row() -> Row:
    photos = samples("val", 5)

    def agree(*sides: list[Array]) -> str:
        ours, theirs = (
            sum((photo.score_labels(one) for photo, one in zip(photos, side, strict=True)), Score())
            for side in sides
        )
        assert ours.f > theirs.f, "the rival's boundaries are better"
        return f"boundary F {ours.f:.2f} against {theirs.f:.2f}"

    rival, images = "scikit-image SLIC + `cut_normalized`", [photo.image for photo in photos]
    return race("Hierarchy, 481×321", rival, labels_of, by_scikit_image, images, agree)


def recut_line() -> str:
    photos = small_photos()
    results = [core.hierarchy(photo) for photo in photos]
    solve = median_time(labels_of, photos)
    again = median_time(lambda result: result.recut(k=20).labels, results)
    return f"Cutting again: {again * 1000:.2f} ms, 1/{solve / again:.0f} of the solve."


def cue_line() -> str:
    images = [core.hierarchy(photo).image for photo in small_photos()]
    inputs = [(image.features(), image.validity, image.rgb) for image in images]
    texture = median_time(lambda given: texture_features(*given), inputs)
    contour = median_time(lambda given: contour_strength(*given), inputs)
    return f"Cues at 481×321: texture {texture * 1000:.0f} ms, contour {contour * 1000:.0f} ms."


def large_line() -> str:
    small, large = (resized(large_photo(), pixels) for pixels in (249_000, 12e6))
    jpeg = io.BytesIO()
    Image.fromarray(large).save(jpeg, "JPEG", quality=90)
    decode = median_time(lambda file: Image.open(file).load(), [jpeg] * 5)
    few, many = (median_time(labels_of, [photo] * 3) for photo in (small, large))
    tracemalloc.start()
    labels_of(large)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (
        f"12 MP, full-size labels: {many * 1000:,.0f} ms, which is its {few * 1000:,.0f} ms at "
        f"0.25 MP plus {(many - few) / decode:.1f} times Pillow's decode ({decode * 1000:.0f} ms). "
        f"Arrays peak at {peak / 1e6:.0f} MB."
    )


def rows() -> Iterator[Row | str]:
    yield rival_row()
    yield recut_line()
    yield cue_line()
    yield large_line()
