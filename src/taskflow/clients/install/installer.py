"""The changes that add taskflow to a client's files, or take it out."""

import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from taskflow.clients.adapters import CLIENTS, DEFAULT_CLIENT, load_client
from taskflow.clients.adapters.client import Client
from taskflow.clients.formats.server_entry import SERVER_NAME
from taskflow.clients.formats.settings import Json, drop_empty, get_or_create
from taskflow.clients.install import changes
from taskflow.clients.install.changes import FileChange
from taskflow.host.invocation import program
from taskflow.model.errors import TaskflowError
from taskflow.registry import choose_toolsets, open_workspace
from taskflow.roles import ROLES, Role


def plan_install(client: Client, root: Path, *, force: bool) -> list[FileChange]:
    def add(name: str, data: Json) -> str | None:
        remark = client.entry.add(data, force=force) if name == client.entry.file_in(root) else None
        if client.hooks and name == client.hooks.file:
            for wanted in client.lists:
                present = get_or_create(_parent(data, wanted.path), wanted.path[-1], list)
                present += [] if present else wanted.implied
                present += [value for value in wanted.values if value not in present]
            arguments = "hook" if client.name == DEFAULT_CLIENT else f"hook --client {client.name}"
            client.hooks.add(data, arguments, force=force)
        return remark

    # A client without hook settings has the program's path in a generated file. It may be a teammate's, so it stays.
    installed = [] if force or client.hooks else client.hook_commands(root)
    texts = client.generated_files(
        _served_roles(client, root), shlex.split(installed[0])[0] if installed else program("taskflow")
    )
    entry, *others = _edits(client, root, add)
    others += (changes.generated_file(root, name, text, force=force) for name, text in texts.items())
    return [entry, *(others if client.accepts_byte_order_mark else map(_without_byte_order_mark, others))]


def plan_uninstall(client: Client, root: Path, *, force: bool) -> list[FileChange]:
    def remove(name: str, data: Json) -> str | None:
        remark = None
        if client.hooks and name == client.hooks.file:
            for ours in client.lists:
                present = get_or_create(parent := _parent(data, ours.path), ours.path[-1], list)
                others = [value for value in present if value not in ours.values]
                present[:] = [] if others != present and others == [*ours.implied] else others
                drop_empty(parent, ours.path[-1])
            drop_empty(data, *{ours.path[0] for ours in client.lists} & data.keys())
            remark = client.hooks.remove(data, force=force)
        return (client.entry.remove(data, force=force) if name == client.entry.file_in(root) else None) or remark

    names = client.generated_files(ROLES.values(), "taskflow")
    return [*_edits(client, root, remove), *(changes.generated_file(root, name, None, force=force) for name in names)]


def clients_in_use(root: Path) -> list[Client]:
    """The clients for which the project has our server entry, or a file from `init`."""
    return [client for client in map(load_client, CLIENTS) if client.folder and _is_in_use(client, root)]


def _edits(client: Client, root: Path, edit: Callable[[str, Json], str | None]) -> list[FileChange]:
    """Edit the file with the server's entry, and that with the hooks if it is another."""
    names = [client.entry.file_in(root)]
    names += [client.hooks.file] if client.hooks and client.hooks.file not in names else []
    comments = client.entry.allows_comments
    return [changes.edit_settings(root, name, partial(edit, name), comments=comments) for name in names]


def _parent(data: Json, path: tuple[str, ...]) -> Json:
    return _parent(get_or_create(data, path[0], dict), path[1:]) if path[1:] else data


def _served_roles(client: Client, root: Path) -> list[Role]:
    """The roles, each with its tools of the toolsets that the project's server will serve."""
    launch = client.server_entry(root, os.environ, inherited=False)
    environment = os.environ | (launch.env if launch else {})
    toolsets = choose_toolsets(open_workspace(root), launch and launch.option("--toolsets"), environment).names
    return [role.with_toolsets(toolsets) for role in ROLES.values()]


def _without_byte_order_mark(change: FileChange) -> FileChange:
    """A file that is the user's keeps it."""
    return replace(change, new=change.new.removeprefix("\ufeff")) if change.new and not change.remark else change


def _is_in_use(client: Client, root: Path) -> bool:
    try:
        entry = client.server_entry(root, os.environ, inherited=False)
        return entry is not None or changes.any_generated(plan_uninstall(client, root, force=False))
    except TaskflowError:
        # Broken settings of a client that has nothing to do with us are not ours to report.
        paths = (root / name for name in (*client.entry.preferred_files, client.entry.file))
        readable = (path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK))
        return any(SERVER_NAME.encode() in path.read_bytes() for path in readable)
