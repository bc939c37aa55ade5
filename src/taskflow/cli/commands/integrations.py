"""Commands that other programs call."""

import gc
import json
import os
import sys
from pathlib import Path
from typing import Any

import click

from taskflow.cli.project import folder_option, named_folder
from taskflow.model.errors import explain


@click.command()
@click.option("--client", hidden=True)
@click.option("--plugin", is_flag=True, hidden=True)
@folder_option
def hook(client: str | None, plugin: bool) -> None:
    """Answer an agent client's hook; `init` sets this up.

    The event comes as JSON on stdin.
    """
    _skip_garbage_collection()
    payload: Any = {}
    try:
        from taskflow.clients.all_clients import DEFAULT_CLIENT, load_client
        from taskflow.clients.hooks import answer

        adapter, payload = load_client(client or DEFAULT_CLIENT), json.load(sys.stdin.buffer)
        if not hasattr(payload, "items"):
            return
        if plugin:
            from taskflow.clients.claude_code.plugin import should_answer_hooks

            if not should_answer_hooks(adapter.launch_folder(payload, os.environ)):
                return
        output = answer(adapter, payload, named_folder(), os.environ)
    except Exception as error:  # noqa: BLE001 - Status 1 lets the edit through, and shows this to the user.
        from taskflow.clients.claude_code import guests

        failure = click.ClickException(f"The taskflow hook failed, and held nothing back. {explain(error)}")
        if client or guests.sender(payload) is not guests.Guest.COPILOT:
            raise failure from None
        failure.show()  # Copilot would take status 1 for a denial.
    else:
        if output:
            click.echo(json.dumps(output))


@click.command()
@folder_option
def statusline() -> None:
    """Print a conversation's task, phase and progress in one line.

    It is for Claude Code's statusLine setting, which sends the conversation as JSON on stdin. Without that, it shows
    the task last worked on.
    """
    _skip_garbage_collection()
    from taskflow.clients.status_line import status_line

    if line := status_line(b"" if sys.stdin.isatty() else sys.stdin.buffer.read(), named_folder(), os.environ):
        click.echo(line)


def _skip_garbage_collection() -> None:
    """The process is short: looking for garbage, now or at exit, only delays the agent."""
    gc.disable()
    gc.freeze()


@click.command("merge-driver")
@click.argument("files", metavar="BASE OURS THEIRS PATH", nargs=4, type=Path)
@click.option("--conflict-status", default=1, hidden=True)
def merge_driver(files: tuple[Path, Path, Path, Path], conflict_status: int) -> None:
    """Merge a task file for git; `init --git` sets this up."""
    from taskflow.clients.git.driver import merge

    base, ours, theirs, path = files
    raise SystemExit(0 if merge(base, ours, theirs, path.name) else conflict_status)
