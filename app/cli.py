"""The `edgecut` command. Each subcommand imports what it needs, so that `--help` is quick."""

from typing import Annotated

import typer

cli = typer.Typer(
    help="Find edges and regions in images.", no_args_is_help=True, add_completion=False
)


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="Beyond loopback, calls need a key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65_535)] = 8000,
) -> None:
    """Run the API, a worker and the playground."""
    from app.api import server

    server.serve(host, port)


@cli.command()
def worker() -> None:
    """Run a worker for the APIs that share its database and storage."""
    from app.service import run_worker

    run_worker()


def main() -> None:
    cli()
