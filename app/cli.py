"""The `edgecut` command. Each subcommand imports what it needs, so that `--help` is quick."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from app.methods import ROUTES
from app.startup import quick_imports


class Methods(TyperGroup):
    """A subcommand for each method, built when it is named."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(ROUTES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in ROUTES:
            ctx.fail(f"There is no method {cmd_name!r}. Choose from {', '.join(ROUTES)}.")
        with quick_imports():
            from app.batch.command import command_for

            return command_for(ROUTES[cmd_name])


cli = typer.Typer(
    help="Find edges and regions in images.", no_args_is_help=True, add_completion=False
)


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="Beyond loopback, calls need a key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65_535)] = 8000,
) -> None:
    """Run the API, a worker and the playground."""
    with quick_imports():
        from app.api import server

    server.serve(host, port)


@cli.command()
def worker() -> None:
    """Run a worker for the APIs that share its database and storage."""
    with quick_imports():
        from app.service import run_worker

    run_worker()


@cli.command("compile")
def compile_now() -> None:
    """Compile the kernels now, as an image build does, and not at first use."""
    from app.logs import start_logging
    from app.warmup import compile_kernels

    start_logging()
    compile_kernels()


cli.add_typer(
    typer.Typer(cls=Methods, no_args_is_help=True, subcommand_metavar="METHOD FILES_OR_FOLDERS..."),
    name="run",
    help="Run a method over files and folders, here or on a server.",
)


def main() -> None:
    cli()
