"""`taskflow init`."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from taskflow.clients import changes, others
from taskflow.clients.changes import Change
from taskflow.clients.claude_code import entry
from taskflow.clients.claude_code import install as claude_code
from taskflow.clients.git import install as git
from taskflow.model.errors import BrokenFile, InvalidInput, Refused
from taskflow.model.text import normalize_text
from taskflow.registry import open_workspace
from taskflow.store.workspace import CONFIG_FILE, Workspace, display_path

CLAUDE_CODE = "claude-code"


@dataclass(frozen=True)
class Options:
    client: str
    git: bool
    dry_run: bool
    force: bool


def install(workspace: Workspace, options: Options) -> list[str]:
    """Returns a report. A file that can't be parsed stops it before anything is changed."""
    root = workspace.root
    planned: list[Change] = []
    if options.client == CLAUDE_CODE:
        if root == Path(os.path.expanduser("~")).resolve():
            raise Refused("This is your home folder, whose .claude applies to every project. Name a project with -C.")
        planned += [*claude_code.install(root, force=options.force), _config(root)]
    if options.git:
        git.require_repository(root)
        planned.append(git.attributes(root, wanted=True))
    report = _apply(planned, options)
    if options.git:
        if not options.dry_run:
            git.register(root)
        report.append(f"{'Would register' if options.dry_run else 'Registered'} the merge driver in this clone")
    if options.client != CLAUDE_CODE:
        report.append(others.describe(options.client, root))
    elif not options.dry_run:
        report.append(f"Next: Start Claude Code in {root}, trust the folder, and type /taskflow <what to do>.")
    return report


def remove(workspace: Workspace, options: Options) -> list[str]:
    """Tasks stay, and so does a config that the user changed."""
    root = workspace.root
    planned: list[Change] = []
    if options.client == CLAUDE_CODE:
        planned += claude_code.remove(root, force=options.force)
        config = changes.read(root, display_path(CONFIG_FILE))
        if config is not None and normalize_text(config) == changes.template(CONFIG_FILE):
            planned.append(Change(root, display_path(CONFIG_FILE), config, None))
    if with_git := options.git or options.client == CLAUDE_CODE:
        planned.append(git.attributes(root, wanted=False))
    report = _apply([change for change in planned if change.old != change.new or change.remark], options)
    if with_git and git.registered_driver(root):
        if not options.dry_run:
            git.unregister(root)
        report.append(f"{'Would remove' if options.dry_run else 'Removed'} the merge driver from this clone")
    if options.client != CLAUDE_CODE:
        report.append(f"Take the taskflow entry out of {others.CLIENTS[options.client].settings} yourself.")
    return report or ["Nothing to remove."]


def _config(root: Path) -> Change:
    """It goes where the server and the hooks will look for it."""
    served = root
    with suppress(InvalidInput, BrokenFile):  # An entry that leads nowhere is for doctor to report.
        if (launch := entry.written_in(root, os.environ)) and launch.names_project:
            served = launch.project({}, root).root
    open_workspace(served).config()
    old = changes.read(served, display_path(CONFIG_FILE))
    remark = "" if served == root else f"in {served}, where {entry.FILE} points the server"
    return Change(served, display_path(CONFIG_FILE), old, changes.template(CONFIG_FILE) if old is None else old, remark)


def _apply(planned: list[Change], options: Options) -> list[str]:
    for change in planned if not options.dry_run else ():
        change.apply()
    return [change.describe(dry_run=options.dry_run) for change in planned]
