"""`edgecut run` on a folder, beside a two-process OpenCV script. Start-up is included."""

import compileall
import io
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import core
from benchmarks import data, opencv_batch
from benchmarks.harness import Row, timed
from tests.servers import EDGECUT, PROJECT

FILES, TURNS = 300, 3
FINER = 16  # steps to each of 8 bits, for 16-bit gradients
PHOTOS = ("clic_097cb426.png", "clic_28d24b9c.png", "jolla.jpg")


def _seconds(*line: object) -> float:
    words = list(map(str, line))
    environment = os.environ | {"PYTHONPATH": str(PROJECT)}
    return timed(lambda: subprocess.run(words, check=True, capture_output=True, env=environment))[0]


def _write_photos(folder: Path) -> None:
    folder.mkdir()
    for first, name in enumerate(PHOTOS):
        photo, file = Image.fromarray(data.read(data.folder() / "photos" / name)), io.BytesIO()
        size = (2000, 1500) if photo.width > photo.height else (1500, 2000)
        photo.resize(size).save(file, "JPEG", quality=90)
        for number in range(first, FILES, len(PHOTOS)):
            (folder / f"{number}.jpg").write_bytes(file.getvalue())


def _agreement(photos: Path, ours: Path, theirs: Path, sigma: float, *thresholds: float) -> str:
    """Compare with OpenCV's Canny on an unrounded blur: the script's 8-bit one moves edges."""
    assert len(list(ours.glob("*.png"))) == len(list(theirs.glob("*.png"))) == FILES
    gray = cv2.imread(str(photos / "0.jpg"), cv2.IMREAD_GRAYSCALE)
    blurred = cv2.GaussianBlur(gray * np.float32(FINER), (0, 0), sigma or 0.01)
    gradient = [cv2.Sobel(blurred, -1, *axis).round().astype(np.int16) for axis in ((1, 0), (0, 1))]
    scaled = [one * FINER * opencv_batch.GRADIENT_SCALE for one in thresholds]
    maps = data.read(ours / "0.jpg.edges.png", "L"), cv2.Canny(*gradient, *scaled, L2gradient=True)
    share = min((cv2.dilate(one, None)[other > 0] > 0).mean() for one, other in (maps, maps[::-1]))
    assert share > 0.95
    return f"{share:.1%} of edges within a pixel"


def rows() -> Iterator[Row | str]:
    for package in ("app", "core"):
        compileall.compile_dir(PROJECT / package, quiet=1)  # as an installation has them
    with tempfile.TemporaryDirectory() as scratch:
        photos, ours, theirs = (Path(scratch, name) for name in ("photos", "ours", "theirs"))
        _write_photos(photos)
        run = [*EDGECUT, "run", "canny", "--color", "gray", "--out", ours]
        _seconds(*run, photos / "0.jpg")  # any compiling is done once, and is not timed
        chosen = core.canny(data.read(photos / "0.jpg", "L")).parameters
        for task, flags, given in [
            (f"estimated (σ {chosen.sigma:g})", [], (chosen.sigma, chosen.low, chosen.high)),
            ("given (σ 2)", ["--sigma=2", "--low=0.01", "--high=0.03"], (2, 0.01, 0.03)),
            ("given (no blur)", ["--sigma=0", "--low=0.05", "--high=0.1"], (0, 0.05, 0.1)),
        ]:
            times = []
            for _ in range(TURNS):
                for folder in (ours, theirs):
                    shutil.rmtree(folder, ignore_errors=True)
                script = [sys.executable, opencv_batch.__file__, photos, theirs, *given]
                times.append((_seconds(*run, photos, *flags), _seconds(*script)))
            medians = map(statistics.median, zip(*times, strict=True))
            agreement = _agreement(photos, ours, theirs, *given)
            title = f"Canny on {FILES} 3 MP JPEGs, parameters {task}"
            yield Row(title, "OpenCV, two processes", *medians, agreement)
    usage = statistics.median(_seconds(*EDGECUT, "--help") for _ in range(5))
    yield f"`edgecut --help`: {usage * 1000:.0f} ms."
