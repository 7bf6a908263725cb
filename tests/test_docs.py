"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
import subprocess
import sys
import types

import numpy as np
import pytest

import core
from core.samples import SAMPLES
from tests.calls import encoded
from tests.servers import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def curl_examples(page):
    return [example for example in examples(page, "sh") if "localhost:8000" in example]


def for_pages(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(PROJECT)))


@pytest.fixture(scope="module")
def photo():
    return SAMPLES["still_life"]()[::4, ::4].copy()


@for_pages([page for page in PAGES if examples(page, "python")])
def test_python_examples_run(page, photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    vars(module).update(np=np, core=core, image=photo.copy())
    for example in examples(page, "python"):
        exec(compile(example, page.name, "exec"), vars(module))


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
@for_pages([page for page in PAGES if curl_examples(page)])
def test_curl_examples_succeed(page, photo, server, tmp_path):
    kinds = {"jpg": "JPEG", "png": "PNG", "tif": "TIFF", "tiff": "TIFF"}
    for example in curl_examples(page):
        for name, suffix in re.findall(r"=@([\w-]+)\.(\w+)", example):
            (tmp_path / f"{name}.{suffix}").write_bytes(encoded(photo, kinds[suffix]))
        strict = 'set -e; curl() { command curl --silent --fail-with-body --noproxy "*" "$@"; }\n'
        script = strict + example.replace("localhost:8000", f"127.0.0.1:{server.port}")
        run = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True)
        assert run.returncode == 0, (example, run.stdout[:500], run.stderr)


@for_pages(PAGES)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
