import csv
import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import core
from app.forms import fields_of
from app.methods import ROUTES
from tests.servers import EDGECUT, PROJECT


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("[!.]*.*"))


def pixels(path):
    with Image.open(path) as picture:
        return np.asarray(picture)


def test_a_folder_is_mirrored_and_like_names_stay_apart(edgecut):
    assert "3 done, 0 skipped, 0 failed" in edgecut("run canny photos --out out --sigma 1")
    assert files_in("out") == ["a.jpg.edges.png", "a.png.edges.png", "trip/b.tif.edges.png"]
    for name in files_in("photos"):
        expected = core.canny(pixels(f"photos/{name}"), sigma=1).edges
        assert expected.any()
        assert np.array_equal(pixels(f"out/{name}.edges.png"), expected)


def test_like_names_from_several_folders_stay_apart(edgecut):
    shutil.copytree("photos", "more")
    edgecut("run sobel photos/a.png more/a.png ./photos/../more/a.png --out out")
    assert files_in("out") == ["more/a.png.magnitude.png", "photos/a.png.magnitude.png"]


@pytest.mark.parametrize("name", ROUTES)
def test_every_method_runs_and_lists_its_flags(edgecut, name):
    edgecut(f"run {name} photos/a.png --out out")
    assert files_in("out") == [f"a.png.{ROUTES[name].default_output}"]
    usage = edgecut(f"run {name} --help")
    assert all(f"--{field.replace('_', '-')} " in usage for field in fields_of(ROUTES[name]))


def test_flags_of_every_kind_reach_the_method(edgecut):
    flags = "--thresholds 0.3,0.5 --thresholds 0.9 --connected --min-size 2 --pixel_size 3"
    edgecut(f"run threshold photos/a.png --out out {flags} --output result.json")
    used = json.loads(Path("out/a.png.result.json").read_text())["parameters"]
    sent = {"thresholds": [0.3, 0.5, 0.9], "connected": True, "min_size": 2, "pixel_size": 3}
    assert sent.items() <= used.items()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("canny photos --sigma -1", "`sigma`"),
        ("canny photos --sigmaa 1", "--sigma"),
        ("canny photos --output labels.png", "edges.png"),
        ("canny nowhere", "nowhere"),
        ("cany photos", "canny"),
    ],
)
def test_a_wrong_command_is_refused_before_any_work(edgecut, line, named):
    assert named in edgecut(f"run {line} --out out", status=2)
    assert not Path("out").exists()


def test_only_what_has_changed_is_done_again(edgecut):
    line = "run canny photos --out out --sigma"
    edgecut(f"{line} 1")
    assert "0 done, 3 skipped" in edgecut(f"{line} 1.0 --color color")
    assert "3 done" in edgecut(f"{line} 2")
    assert "3 done" in edgecut(f"{line} 1")
    assert "3 done" in edgecut(f"{line} 1 --force")
    shutil.copy("photos/a.png", "photos/a.jpg")
    Path("out/a.png.edges.png").write_bytes(b"")
    assert "2 done, 1 skipped" in edgecut(f"{line} 1")
    written = Path("out/a.png.edges.png").stat().st_mtime_ns
    assert "3 done" in edgecut(f"{line} 1 --output edges.png,thinned.png")
    assert Path("out/a.png.edges.png").stat().st_mtime_ns == written


def test_a_record_cut_short_costs_only_its_last_file(edgecut):
    edgecut("run canny photos --out out")
    record = Path("out/.edgecut-done.jsonl")
    record.write_bytes(record.read_bytes()[:-9])
    assert "1 done, 2 skipped" in edgecut("run canny photos --out out")
    assert "3 skipped" in edgecut("run canny photos --out out")


def test_a_mask_applies_to_every_image_and_is_not_one_of_them(edgecut):
    for columns in (20, 30):
        Image.fromarray(np.indices((32, 48))[1] < columns).save("photos/mask.png")
        line = "run threshold photos --out out --mask photos/mask.png --output labels.png"
        assert "3 done" in edgecut(line)
        assert np.count_nonzero(pixels("out/a.png.labels.png")) == 32 * columns


def test_bad_files_are_listed_and_the_rest_go_on(edgecut):
    Path("photos/cut.png").write_bytes(Path("photos/a.png").read_bytes()[:60])
    Path("photos/\x1b[2Jtext.jpg").write_text("not an image")
    Path("photos/notes.txt").write_text("not meant as an image")
    Path("photos/gone.png").symlink_to("nowhere")
    shutil.copy("photos/a.png", "photos/no-suffix")
    report = edgecut("run kmeans photos --out out --k 9", status=1)
    assert "4 done, 0 skipped, 3 failed" in report
    assert "failed cut.png: `image` is a damaged" in report
    assert r"failed \x1b[2Jtext.jpg: `image` is not an image" in report
    assert "warning fewer_classes: " in report


def test_an_empty_folder_is_an_error(edgecut):
    Path("empty").mkdir()
    assert "no images in empty" in edgecut("run canny empty --out out", status=1)


@pytest.mark.parametrize("out", ["photos", "photos/results"])
def test_results_among_the_images_are_not_taken_for_images(edgecut, out):
    edgecut(f"run canny photos --out {out}")
    assert "0 done, 3 skipped" in edgecut(f"run canny photos --out {out}")


def test_an_earlier_runs_results_are_images_only_when_named(edgecut):
    edgecut("run canny photos --out photos/edges")
    assert "3 done" in edgecut("run sobel photos --out photos/gradients")
    assert "3 done" in edgecut("run threshold photos/gradients --out out")


def test_the_size_limit_is_the_servers(edgecut, monkeypatch):
    monkeypatch.setenv("EDGECUT_MAX_PIXELS", "1000")
    assert "48×32" in edgecut("run canny photos --out out", status=1)


def test_every_cached_kernel_loads_without_the_compiler(server):
    script = """
import sys
from app.startup import load_kernels_without_the_compiler
from core.warmup import load_kernels
load_kernels_without_the_compiler()
load_kernels()
assert "numba.np.polynomial" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_input_is_never_overwritten(edgecut):
    shutil.copy("photos/a.jpg", "photos/a.png.edges.png")
    assert "which is an input" in edgecut("run canny photos --out photos --force", status=1)
    assert Path("photos/a.png.edges.png").read_bytes() == Path("photos/a.jpg").read_bytes()


def test_tables_and_data_sets_are_merged_with_what_was_skipped(edgecut):
    line = "run threshold photos --out out --output regions.csv --output coco.json"
    edgecut(line)
    shutil.copy("photos/a.jpg", "photos/=1+1,x.jpg")
    assert "1 done, 3 skipped" in edgecut(line)

    with Path("out/regions.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["label"] == "2"]
    assert [(row["file"], row["area"], row["mean_2"]) for row in rows] == [
        ("./=1+1,x.jpg", "128", ""),
        ("a.jpg", "128", ""),
        ("a.png", "64", "150.0"),
        ("trip/b.tif", "192", "150.0"),
    ]
    data_set = COCO("out/coco.json")
    assert len(data_set.anns) == 8
    bright = data_set.loadAnns(data_set.getAnnIds(catIds=2))
    areas = {data_set.imgs[one["image_id"]]["file_name"]: one["area"] for one in bright}
    assert areas == {"=1+1,x.jpg": 128, "a.jpg": 128, "a.png": 64, "trip/b.tif": 192}


def test_a_terminal_shows_a_progress_bar(edgecut):
    screen, terminal = pty.openpty()
    environment = os.environ | {"PYTHONPATH": str(PROJECT), "TERM": "xterm"}
    line = [*EDGECUT, "run", "canny", "photos", "--out", "out"]
    with subprocess.Popen(line, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        while b"Results are in" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert "━" in shown.decode()
    assert b"3/3" in shown


def test_help_loads_nothing_heavy():
    script = """
import sys
from app.cli import cli
cli(["--help"], standalone_mode=False)
assert not {"numpy", "numba", "fastapi", "httpx"} & set(sys.modules)
"""
    shown = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout
    assert all(command in shown for command in (b"serve", b"worker", b"run"))
