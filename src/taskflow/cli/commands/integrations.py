"""Commands that other programs call."""

import gc
import json
import os
import sys
from pathlib import Path

import click

from taskflow.cli.project import folder_option, named_folder
from taskflow.model.errors import explain


@click.command()
@click.option("--client", hidden=True)
@folder_option
def hook(client: str | None) -> None:
    """Answer a Claude Code hook; `init` sets this up.

    The event comes as JSON on stdin.
    """
    # The process is short: looking for garbage, now or at exit, only delays the agent.
    gc.disable()
    gc.freeze()
    try:
        from taskflow.clients.all_clients import DEFAULT_CLIENT, load_client
        from taskflow.clients.hooks import answer

        output = answer(load_client(client or DEFAULT_CLIENT), json.load(sys.stdin.buffer), named_folder(), os.environ)
    except Exception as error:  # noqa: BLE001 - Status 1 lets the edit through, and shows this to the user.
        raise click.ClickException(f"The taskflow hook failed, and held nothing back. {explain(error)}") from None
    if output:
        click.echo(json.dumps(output))


@click.command("merge-driver")
@click.argument("files", metavar="BASE OURS THEIRS PATH", nargs=4, type=Path)
@click.option("--conflict-status", default=1, hidden=True)
def merge_driver(files: tuple[Path, Path, Path, Path], conflict_status: int) -> None:
    """Merge a task file for git; `init --git` sets this up."""
    from taskflow.clients.git.driver import merge

    base, ours, theirs, path = files
    raise SystemExit(0 if merge(base, ours, theirs, path.name) else conflict_status)
