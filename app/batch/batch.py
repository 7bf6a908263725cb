"""A run over many files: find them, skip what is done, compute the rest, merge."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path

from app import VERSION
from app.batch.engines import Engine, StoppedError
from app.batch.folder import ResultFolder
from app.batch.inputs import Input, find_inputs
from app.batch.merging import MERGERS
from app.batch.report import Outcome, with_progress
from app.errors import REFUSALS, as_problem
from app.forms import parse_options
from app.methods import Route
from app.pipeline import Order
from core.threads import use_threads


class Recipe:
    """What is asked for every file. Creating one validates the fields."""

    def __init__(
        self, route: Route, fields: Mapping[str, Sequence[str]], mask: Path | None
    ) -> None:
        options = parse_options(route, fields)
        self.method, self.fields, self.outputs = route.name, fields, options.outputs
        self.mask_path = mask
        self._mask = mask.read_bytes() if mask else None
        described = (VERSION, route.name, options.parameters.model_dump_json(), options.page)
        self._digest = hashlib.sha256(repr(described).encode() + (self._mask or b"")).hexdigest()

    def stamp(self, image: Input) -> str:
        """Return a value that changes whenever the results for this file might."""
        status = image.path.stat()
        described = (self._digest, str(image.path), status.st_size, status.st_mtime_ns)
        return hashlib.sha256(ascii(described).encode()).hexdigest()[:24]

    def order(self, image: Input, outputs: Sequence[str]) -> Order:
        fields = {**self.fields, "output": outputs}
        file_name = image.path.name.encode(errors="replace").decode()
        return Order(self.method, image.path.read_bytes(), fields, self._mask, file_name)


class Batch:
    def __init__(self, recipe: Recipe, paths: Sequence[Path], out: Path, force: bool) -> None:
        self.recipe, self.force = recipe, force
        self.folder, self.outcome = ResultFolder(out), Outcome()
        masks = {recipe.mask_path.resolve()} if recipe.mask_path else set()
        # Where results lie among the images, a pattern such as *.png takes them in too.
        mixed = any(
            self.folder.path == (one if one.is_dir() else one.parent).resolve() for one in paths
        )
        ignored = masks | (self.folder.results() if mixed else set())
        self.inputs = find_inputs(paths, self.folder.path, ignored, self._note_unreadable)
        if not self.inputs:
            raise StoppedError(f"there are no images in {', '.join(map(str, paths))}.")
        self._protected = masks | {
            path for one in self.inputs for path in (one.path, one.path.resolve())
        }

    def run(self, engine: Engine) -> Outcome:
        start = time.perf_counter()
        self.folder.path.mkdir(parents=True, exist_ok=True)
        if len(self.inputs) >= 2 * engine.jobs > 2:
            use_threads(1)  # a file to each core wastes less than all cores on each file
        pool = ThreadPoolExecutor(engine.jobs)
        with closing(engine):
            try:
                tasks = {pool.submit(self._process, one, engine): one for one in self.inputs}
                for task in with_progress(as_completed(tasks), len(tasks), self.recipe.method):
                    self._note(tasks[task], task.exception() or task.result())
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
        self._merge()
        self.outcome.seconds = time.perf_counter() - start
        return self.outcome

    def _process(self, image: Input, engine: Engine) -> list[str] | None:
        """Write a file's missing results. Return their warnings, or None if none was missing."""
        stamp = self.recipe.stamp(image)
        names = {output: image.result_name(output) for output in self.recipe.outputs}
        missing = [one for one in names if self.force or not self.folder.has(names[one], stamp)]
        if not missing:
            return None
        for output in missing:
            self._spare_inputs(names[output])
        answer = engine.answer(self.recipe.order(image, missing))
        for output in missing:
            self.folder.write(names[output], [answer.files[output]], stamp)
        return answer.warnings

    def _spare_inputs(self, name: str) -> None:
        target = self.folder.path / name
        if target.exists() and target.parent.resolve() / target.name in self._protected:
            raise FileExistsError(f"Its result would replace {target}, which is an input.")

    def _note(self, image: Input, ending: BaseException | list[str] | None) -> None:
        if isinstance(ending, StoppedError):
            raise ending
        if isinstance(ending, REFUSALS):
            self.outcome.failures[image.name] = as_problem(ending).detail
        elif isinstance(ending, BaseException):
            self.outcome.failures[image.name] = f"{type(ending).__name__}: {ending}"
        elif ending is None:
            self.outcome.skipped += 1
        else:
            self.outcome.done += 1
            for code in dict.fromkeys(ending):
                self.outcome.warnings[code].append(image.name)

    def _note_unreadable(self, error: OSError) -> None:
        self.outcome.failures[str(error.filename)] = f"{error.strerror}."

    def _merge(self) -> None:
        sound = [one for one in self.inputs if one.name not in self.outcome.failures]
        for output in MERGERS.keys() & self.recipe.outputs if sound else ():
            parts = {one.name: self.folder.path / one.result_name(output) for one in sound}
            self._spare_inputs(output)
            self.folder.write(output, MERGERS[output](parts))
