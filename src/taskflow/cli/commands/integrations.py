"""Commands that other programs call."""

import gc
import os
import sys
from pathlib import Path

import click

from taskflow.cli.project import folder_option, named_folder
from taskflow.cli.start import run_hook as run_hook


@click.command()
@click.option("--client", hidden=True)
@click.option("--plugin", is_flag=True, hidden=True)
@folder_option
def hook(client: str | None, plugin: bool) -> None:
    """Answer an agent client's hook; `init` sets this up.

    The event comes as JSON on stdin.
    """
    raise SystemExit(run_hook(client, named_folder(), from_plugin=plugin))


@click.command()
@folder_option
def statusline() -> None:
    """Print a conversation's task, phase and progress in one line.

    It is for Claude Code's statusLine setting, which sends the conversation as JSON on stdin. Without that, it shows
    the task last worked on.
    """
    gc.disable()  # The process is short, so looking for garbage only delays the client.
    gc.freeze()
    from taskflow.clients.hooks.status_line import status_line

    if line := status_line(b"" if sys.stdin.isatty() else sys.stdin.buffer.read(), named_folder(), os.environ):
        click.echo(line)


@click.command("merge-driver")
@click.argument("files", metavar="BASE OURS THEIRS PATH", nargs=4, type=Path)
@click.option("--conflict-status", default=1, hidden=True)
def merge_driver(files: tuple[Path, Path, Path, Path], conflict_status: int) -> None:
    """Merge a task file for git; `init --git` sets this up."""
    from taskflow.clients.merge_driver import merge

    base, ours, theirs, path = files
    raise SystemExit(0 if merge(base, ours, theirs, path.name) else conflict_status)
