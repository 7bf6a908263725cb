"""A method's command line, derived from the fields of its form."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from app.batch.batch import Batch, Recipe
from app.batch.engines import Engine, LocalEngine, StoppedError
from app.batch.report import summarise
from app.errors import REFUSALS, as_problem
from app.files.reading import DEFAULT_MAX_PIXELS
from app.forms import Schema, fields_of
from app.methods import Route

Option = typer.Option
Paths = typer.Argument(metavar="FILES_OR_FOLDERS", exists=True, help="Folders go to any depth.")
REMOTE_JOBS = 4


def command_for(route: Route) -> Any:
    schemas = fields_of(route)

    def run(
        paths: Annotated[list[Path], Paths],
        out: Annotated[Path, Option(file_okay=False, help="The folder for the results.")],
        mask: Annotated[
            Path | None, Option(exists=True, dir_okay=False, help="One mask for every image.")
        ] = None,
        url: Annotated[str | None, Option(help="Compute on this edgecut server.")] = None,
        key: Annotated[str | None, Option(envvar="EDGECUT_API_KEY", help="Its key.")] = None,
        jobs: Annotated[
            int | None,
            Option(min=1, max=256, help=f"Files at a time: all cores, or {REMOTE_JOBS} remotely."),
        ] = None,
        max_pixels: Annotated[
            int, Option(min=1, envvar="EDGECUT_MAX_PIXELS", help="Larger images fail, locally.")
        ] = DEFAULT_MAX_PIXELS,
        force: Annotated[bool, Option("--force", help="Also redo what is done.")] = False,
        **flags: list[str] | bool | None,
    ) -> None:
        fields = {name: _values(given, schemas[name]) for name, given in flags.items()}
        try:
            recipe = Recipe(route, fields, mask)
        except REFUSALS as refusal:
            raise typer.BadParameter(as_problem(refusal).detail) from None
        try:
            engine = LocalEngine(jobs, max_pixels) if url is None else _remote(url, key, jobs)
            outcome = Batch(recipe, paths, out, force).run(engine)
        except (StoppedError, OSError) as reason:
            raise SystemExit(f"edgecut stopped: {reason}") from None
        typer.echo(summarise(outcome, out), err=True)
        raise typer.Exit(1 if outcome.failures else 0)

    *common, _ = inspect.signature(run).parameters.values()
    declared = [*common, *(_flag(name, schema) for name, schema in schemas.items())]
    run.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in declared}
    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    # A flag may be spelled as its field is, with underscores.
    spelling = {"token_normalize_func": lambda token: token.replace("_", "-")}
    single.command(route.name, help=route.method.description, context_settings=spelling)(run)
    return typer.main.get_command(single)


def _remote(url: str, key: str | None, jobs: int | None) -> Engine:
    from app.batch.remote import RemoteEngine

    return RemoteEngine(url, key, jobs or REMOTE_JOBS)


def _flag(name: str, schema: Schema) -> inspect.Parameter:
    """Declare a flag that takes text, so that the API's own validation judges it."""
    item = schema.get("items", schema)
    notes = ["The files to write for each image." if name == "output" else schema["description"]]
    if "enum" in item:
        notes.append(f"Choices: {', '.join(map(str, item['enum']))}.")
    if "x-unit" in schema:
        notes.append(f"Unit: {schema['x-unit']}.")
    if (default := schema.get("default")) is not None:
        notes.append(f"Default: {default[0] if name == 'output' else default}.")
    flag, words = f"--{name.replace('_', '-')}", " ".join(notes)
    value = ("NAME" if "enum" in item else item["type"].upper()) + ",..." * ("items" in schema)
    annotation: Any = Annotated[list[str] | None, Option(flag, help=words, metavar=value)]
    if schema["type"] == "boolean":
        annotation = Annotated[bool | None, Option(f"{flag}/--no-{flag[2:]}", help=words)]
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=annotation)


def _values(given: list[str] | bool | None, schema: Schema) -> list[str]:
    """Return a flag's values as a form has them. A list may be repeated, or have commas."""
    if isinstance(given, bool):
        return [str(given).lower()]
    return ",".join(given).split(",") if given and "items" in schema else given or []
