"""`taskflow init`."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from taskflow.clients import changes, originals
from taskflow.clients.adapter import Client
from taskflow.clients.changes import Change
from taskflow.clients.git import install as git
from taskflow.clients.served_project import UntrustedFolder, served_root
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.text import normalize_text
from taskflow.registry import open_workspace
from taskflow.store.discovery import STORE
from taskflow.store.workspace import CONFIG_FILE, Workspace, display_path


@dataclass(frozen=True)
class Options:
    client: Client
    git: bool
    dry_run: bool
    force: bool


def install(workspace: Workspace, options: Options) -> list[str]:
    """Returns a report. A file that can't be parsed stops it before anything is changed."""
    root = workspace.root
    plan = options.client.install(root, force=options.force)
    # Where the person sets the client up, nothing is written, not even a config.
    planned = [*plan.changes, _config(root, options.client)] if plan.changes else []
    was_set_up = any(changes.is_generated(change.old) for change in planned)
    if options.git:
        git.require_repository(root)
        planned.append(git.attributes(root, wanted=True))
    report = _apply(planned, options)
    for change in planned if not options.dry_run else ():
        is_first = change.old != change.new if change.name == git.ATTRIBUTES_FILE else not was_set_up
        originals.remember(change, is_first=is_first)
    if options.git:
        if not options.dry_run:
            git.register(root)
        report.append(f"{'Would register' if options.dry_run else 'Registered'} the merge driver in this clone")
    if plan.instructions and not (options.dry_run and plan.changes):
        report.append(plan.instructions)
    return report


def remove(workspace: Workspace, options: Options) -> list[str]:
    """Tasks stay, and so does a config that the user changed."""
    root = workspace.root
    plan = options.client.remove(root, force=options.force)
    planned = list(plan.changes)
    if plan.changes:
        config = changes.read(root, display_path(CONFIG_FILE))
        is_ours = config is not None and normalize_text(config) == changes.template(CONFIG_FILE)
        planned.append(Change(root, display_path(CONFIG_FILE), config, None if is_ours else config))
    if with_git := options.git or bool(plan.changes):
        planned.append(git.attributes(root, wanted=False))
    planned = [originals.restoring(change, force=options.force) for change in planned]
    report = _apply([change for change in planned if change.old != change.new or change.remark], options)
    for change in planned if not options.dry_run else ():
        originals.forget(change)
    if with_git and git.registered_driver(root):
        if not options.dry_run:
            git.unregister(root)
        report.append(f"{'Would remove' if options.dry_run else 'Removed'} the merge driver from this clone")
    if plan.instructions:
        report.append(plan.instructions)
    return report or ["Nothing to remove."]


def _config(root: Path, client: Client) -> Change:
    """It goes where the server and the hooks will look for it."""
    served = root
    with suppress(InvalidInput, BrokenFile, UntrustedFolder):  # Such an entry is for doctor to report.
        if (launch := client.server_entry(root, os.environ, inherited=False)) and launch.names_project:
            served = served_root(client, launch, root, os.environ)
    open_workspace(served).config()
    old = changes.read(served, display_path(CONFIG_FILE))
    remark = "" if served == root else f"in {served}, where {client.entry_file} points the server"
    return Change(served, display_path(CONFIG_FILE), old, changes.template(CONFIG_FILE) if old is None else old, remark)


def _apply(planned: list[Change], options: Options) -> list[str]:
    for change in planned:
        if change.old != change.new:
            change.require_safe_path()
            if change.name.startswith(f"{STORE}/"):
                Workspace(change.root).path(change.name.removeprefix(f"{STORE}/"))  # The store's own rule for links.
    for change in planned if not options.dry_run else ():
        change.apply()
    return [change.describe(dry_run=options.dry_run) for change in planned]
