"""`taskflow init`."""

from dataclasses import dataclass

from taskflow.clients import changes, others
from taskflow.clients.changes import Change
from taskflow.clients.claude_code import install as claude_code
from taskflow.clients.git import install as git
from taskflow.model.text import plain
from taskflow.store.workspace import CONFIG_FILE, Workspace, shown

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
        workspace.config()
        config = changes.read(root, shown(CONFIG_FILE))
        planned += claude_code.install(root, force=options.force)
        planned.append(
            Change(root, shown(CONFIG_FILE), config, changes.template(CONFIG_FILE) if config is None else config)
        )
    if options.git:
        git.require_repository(root)
        planned.append(git.attributes(root, wanted=True))
    report = _carry_out(planned, options)
    if options.git:
        if not options.dry_run:
            git.register(root)
        report.append(f"{'Would register' if options.dry_run else 'Registered'} the merge driver in this clone")
    if options.client != CLAUDE_CODE:
        report.append(others.describe(options.client, root))
    elif not options.dry_run:
        report.append("Next: Start Claude Code here, and type /taskflow <what to do>.")
    return report


def remove(workspace: Workspace, options: Options) -> list[str]:
    """Tasks stay, and so does a config that the user changed."""
    root = workspace.root
    if options.client != CLAUDE_CODE:
        return [f"init wrote nothing. Take the entry out of {others.CLIENTS[options.client].settings}."]
    planned = [*claude_code.remove(root, force=options.force), git.attributes(root, wanted=False)]
    config = changes.read(root, shown(CONFIG_FILE))
    if config is not None and plain(config) == changes.template(CONFIG_FILE):
        planned.append(Change(root, shown(CONFIG_FILE), config, None))
    report = _carry_out([change for change in planned if change.old != change.new or change.remark], options)
    if git.registered_driver(root):
        if not options.dry_run:
            git.unregister(root)
        report.append(f"{'Would remove' if options.dry_run else 'Removed'} the merge driver from this clone")
    return report or ["Nothing to remove."]


def _carry_out(planned: list[Change], options: Options) -> list[str]:
    for change in planned if not options.dry_run else ():
        change.apply()
    return [change.describe(dry_run=options.dry_run) for change in planned]
