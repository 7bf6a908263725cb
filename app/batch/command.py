"""A method's command line, derived from the fields of its form."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from app.batch.batch import Batch, Recipe
from app.batch.engines import Engine, LocalEngine, StoppedError
from app.batch.report import summarise
from app.errors import REFUSALS, as_problem
from app.forms import Schema, fields_of
from app.methods import Route

Option = typer.Option
Paths = typer.Argument(metavar="FILES_OR_FOLDERS...", exists=True, help="Folders go to any depth.")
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
        force: Annotated[bool, Option("--force", help="Also redo what is done.")] = False,
        **flags: list[str] | None,
    ) -> None:
        fields = {name: _values(given, schemas[name]) for name, given in flags.items() if given}
        try:
            recipe = Recipe(route, fields, mask)
        except REFUSALS as refusal:
            raise typer.BadParameter(as_problem(refusal).detail) from None
        try:
            outcome = Batch(recipe, paths, out, force).run(_engine(url, key, jobs))
        except (StoppedError, OSError) as reason:
            raise SystemExit(f"edgecut stopped: {reason}") from None
        typer.echo(summarise(outcome, out), err=True)
        raise typer.Exit(1 if outcome.failures else 0)

    *common, _ = inspect.signature(run).parameters.values()
    declared = [*common, *(_flag(name, schema) for name, schema in schemas.items())]
    run.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in declared}
    single = typer.Typer(add_completion=False, rich_markup_mode="markdown")
    single.command(route.name, help=route.method.description)(run)
    return typer.main.get_command(single)


def _engine(url: str | None, key: str | None, jobs: int | None) -> Engine:
    if url is None:
        return LocalEngine(jobs)
    from app.batch.remote import RemoteEngine

    return RemoteEngine(url, key, jobs or REMOTE_JOBS)


def _flag(name: str, schema: Schema) -> inspect.Parameter:
    """Declare a flag that takes text, so that the API's own validation judges it."""
    item = schema.get("items", schema)
    notes = [schema["description"]]
    if "enum" in item:
        notes.append(f"Choices: {', '.join(map(str, item['enum']))}.")
    if "x-unit" in schema:
        notes.append(f"Unit: {schema['x-unit']}.")
    default = schema.get("default", "")
    option = Option(
        *dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"]),
        help=" ".join(notes),
        metavar=("NAME" if "enum" in item else item["type"].upper()) + ",..." * ("items" in schema),
        show_default=",".join(map(str, default)) if isinstance(default, list) else str(default),
        rich_help_panel="Parameters",
    )
    annotation = Annotated[list[str] | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _values(given: list[str], schema: Schema) -> list[str]:
    """A list may be a repeated flag, or one with commas."""
    return ",".join(given).split(",") if schema["type"] == "array" else given
