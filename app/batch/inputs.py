"""Finding the images to work on, and the names that their results take."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from app.batch.folder import RECORD, ResultFolder
from app.files.reading import FORMATS, START_BYTES, format_of

SUFFIXES = {suffix for known in FORMATS.values() for suffix in known.suffixes.split()}


@dataclass(frozen=True)
class Input:
    path: Path
    name: str  # its path below the folder that holds all the inputs

    def result_name(self, output: str) -> str:
        """The whole file name is kept, so a.png and a.jpg have different results."""
        return f"{self.name}.{output}"


def find_inputs(
    paths: Sequence[Path],
    out: Path,
    ignored: Collection[Path],
    unreadable: Callable[[OSError], None],
) -> list[Input]:
    """List files and the images in folders, once each. `out` and `ignored` are resolved paths."""
    # A link keeps its own name, as users see it.
    given = [
        path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in paths
    ]
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in given])
    found = {
        file
        for path in given
        for file in (_images_in(path, out, unreadable) if path.is_dir() else [path])
        if file not in ignored
    }
    return [Input(file, file.relative_to(root).as_posix()) for file in sorted(found)]


def _images_in(folder: Path, out: Path, unreadable: Callable[[OSError], None]) -> Iterator[Path]:
    results: set[Path] = set()
    for parent, folders, files in os.walk(folder, onerror=unreadable):
        if RECORD in files and Path(parent) != folder:
            results |= ResultFolder(Path(parent)).results()
        folders[:] = [name for name in folders if name[0] != "." and Path(parent, name) != out]
        paths = {Path(parent, name) for name in files if name[0] != "."}
        yield from filter(_is_image, paths - results)


def _is_image(path: Path) -> bool:
    """One that is only named as an image counts too, so that it is reported as a failure."""
    if path.suffix.lower() in SUFFIXES:
        return path.is_file() or not path.exists()
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return format_of(file.read(START_BYTES)) is not None
