"""What the commands share: finding the project, naming a task, loose choices, and logging a change."""

import functools
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

import click

from taskflow.model.documents import Document
from taskflow.model.errors import EXPECTED, InvalidInput, NotFound, TaskflowError
from taskflow.model.shapes import parse_choice
from taskflow.registry import open_workspace
from taskflow.store.discovery import ProjectRoot, find_project
from taskflow.store.workspace import Workspace
from taskflow.text import printable
from taskflow.wording import PersonWording

T = TypeVar("T")
_FOLDER = "taskflow.folder"


def _remember_folder(context: click.Context, _parameter: click.Parameter, folder: str | None) -> None:
    if folder:
        context.meta[_FOLDER] = folder


folder_option = click.option(
    "-C", "folder", metavar="DIR", expose_value=False, callback=_remember_folder, help="The project folder."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def named_folder(context: click.Context | None = None) -> str | None:
    return (context or click.get_current_context()).meta.get(_FOLDER)


def current_project(context: click.Context | None = None) -> ProjectRoot:
    return find_project(named_folder(context), os.environ, Path.cwd())


def with_workspace(command: Callable[..., None]) -> Callable[..., None]:
    """Pass the workspace first, and accept `-C` after the command's name too."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        workspace = open_workspace(current_project().root, Path.cwd())
        try:
            command(workspace, **arguments)
        except TaskflowError as error:
            raise click.ClickException(printable(PersonWording(workspace).describe(error))) from None

    return folder_option(run)


def task_argument(name: str = "task_id", **settings: Any) -> Callable[[Callable[..., T]], Callable[..., T]]:
    metavar = "ID..." if settings.get("nargs") == -1 else "ID" if settings.get("required", True) else "[ID]"
    return click.argument(name, metavar=metavar, shell_complete=_complete_id, **settings)


def logged(workspace: Workspace, change: Callable[[], T], *, starts_store: bool = False, **override: object) -> T:
    """Make a change, with a line in the audit log under this command's name."""
    from taskflow.store.audit import run_audited

    if not workspace.path().is_dir():
        if not starts_store:
            raise NotFound(f"No tasks in {workspace.store}. Name the project with -C.")
        click.echo(printable(f"Starting a new store in {workspace.store}. To use another, name its project with -C."))
    context = click.get_current_context()
    name = context.command_path.removeprefix(f"{context.find_root().command_path} ")
    arguments = {key: value for key, value in (context.params | override).items() if value not in (None, ())}
    return run_audited(workspace, "cli", PersonWording(workspace).describe, name, arguments, change)


def run_logged(
    workspace: Workspace, change: Callable[[], object], *, starts_store: bool = False, **override: object
) -> None:
    """Make a logged change, and print its result."""
    from taskflow.cli.terminal import say

    say(PersonWording(workspace).describe(logged(workspace, change, starts_store=starts_store, **override)))


def for_each_task(workspace: Workspace, task_ids: Iterable[str], change: Callable[[str], object]) -> None:
    """One refusal doesn't stop the others, but makes the exit status 1."""
    from taskflow.cli.terminal import say

    failed = False
    for task_id in task_ids:
        try:
            run_logged(workspace, functools.partial(change, task_id), task_id=task_id, task_ids=None)
        except EXPECTED as error:
            say(f"Error: {task_id}: {PersonWording(workspace).describe(error)}", err=True)
            failed = True
    if failed:
        raise SystemExit(1)


class EnumChoice(click.Choice[str]):
    def __init__(self, members: type[StrEnum]) -> None:
        super().__init__([member.value for member in members])
        self._members = members

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> StrEnum:
        by_file_name = {document.file.lower(): document for document in Document}
        try:
            return parse_choice(self._members, by_file_name.get(value.lower()) or value, "choice")
        except InvalidInput as error:
            self.fail(str(error), param, ctx)


def _complete_id(context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from taskflow.store.folders import scan

    with suppress(TaskflowError):
        archived = context.command.name == "unarchive"
        found = scan(open_workspace(current_project(context).root), archived=archived)
        names = (folder.id.partition("/")[2] if archived else folder.id for folder in found)
        return sorted(name for name in names if name.startswith(typed) and printable(name) == name and "\n" not in name)
    return []
