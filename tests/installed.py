"""Check an installed edgecut: `python -m tests.installed ENVIRONMENT`.

It runs from a folder with an `app` and a `core` of its own, and must leave its files as they are.
"""

import os
import sys
import tempfile
from pathlib import Path

from app.methods import ROUTES
from tests.calls import post
from tests.servers import Server


def read_only(folder):
    """Return a command prefix under which the folder cannot be written, even by root."""
    if os.geteuid() != 0:
        return ()
    mount = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && exec "$@"'
    return ("unshare", "--mount", "sh", "-c", mount, folder)


def check(environment, folder):
    for package in ("app", "core"):
        (folder / package).mkdir()
        (folder / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    files = set(environment.rglob("*"))
    server = Server(
        folder,
        command=(*read_only(environment), environment / "bin/edgecut"),
        environment={"PYTHONPATH": "", "XDG_CACHE_HOME": str(folder / "cache")},
    )
    with server:
        for route in ROUTES.values():
            response = post(server.client, f"/v1/{route.path}")
            assert response.status_code == 200, response.text
        for page in ("/", "/docs", "/playground/index.html", "/samples/shapes.png"):
            assert server.client.get(page).status_code == 200, page
    assert server.events("compiling")
    assert {path for path in set(environment.rglob("*")) - files if path.suffix == ".nbi"} == set()
    print(f"{environment.name}: served {len(ROUTES)} methods and the playground")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(sys.argv[1]), Path(scratch))
