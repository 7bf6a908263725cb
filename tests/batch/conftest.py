import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from app.cli import cli
from core.machine import available_cpus
from core.threads import use_threads


@pytest.fixture
def edgecut(tmp_path, monkeypatch):
    """Run a command line in a folder that holds photos/a.png, a.jpg and trip/b.tif."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    (tmp_path / "photos/trip").mkdir(parents=True)
    for shift, name in enumerate(["a.png", "a.jpg", "trip/b.tif"]):
        pixels = np.full((32, 48, 3), 30, np.uint8)
        pixels[8:16, 8 : 16 + 8 * shift] = (250, 200, 150)
        Image.fromarray(pixels[..., 0] if shift == 1 else pixels).save(f"photos/{name}")

    def run(line, status=0):
        result = CliRunner().invoke(cli, line, env={"COLUMNS": "200"})
        assert result.exit_code == status, (result.output, result.exception)
        return result.output

    yield run
    use_threads(available_cpus())
