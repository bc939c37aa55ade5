"""`taskflow doctor`: what is in force and why, and how to fix what is wrong."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from taskflow.clients import changes, probe
from taskflow.clients.claude_code import entry
from taskflow.clients.claude_code import install as claude_code
from taskflow.clients.git import install as git
from taskflow.clients.launch import Launch, server_command
from taskflow.host import trust
from taskflow.host.home import home_folder
from taskflow.host.invocation import join, user_command
from taskflow.model.errors import TaskflowError, explain
from taskflow.model.text import count, quote_list
from taskflow.refine.notion.settings import notion_settings
from taskflow.registry import choose_toolsets, open_workspace
from taskflow.store import folders
from taskflow.store.discovery import WORKING_DIR, ProjectRoot
from taskflow.store.workspace import CONFIG_FILE, Workspace, display_path
from taskflow.workflow.finding import inspection


@dataclass(frozen=True)
class Finding:
    subject: str
    fact: str
    remedy: str | None = None


def examine(project: ProjectRoot) -> Iterator[Finding]:
    """A finding with a remedy is a problem."""
    yield Finding("Project", f"{project.root} ({project.reason})")
    here = open_workspace(project.root)
    launch, served = None, here
    try:
        if launch := entry.configured(project.root, os.environ):
            served = open_workspace(launch.project(os.environ, project.root).root)
    except TaskflowError as error:
        yield Finding("Server", str(error), f"Fix the taskflow entry in {entry.FILE}.")
    if served.root != here.root:
        yield Finding("Project", f"{entry.FILE} points the server and the hooks at {served.root}, examined below")
    examinations = {
        "Store": _store(served),
        "Settings": _settings(served, launch),
        "Server": _server(here, launch),
        "Claude Code": _claude_code(here),
        "Git": _git(served),
        "Notion": _notion(served, os.environ | (launch.env if launch else {})),
    }
    for subject, findings in examinations.items():
        try:
            yield from findings
        except (TaskflowError, OSError) as error:
            yield Finding(subject, explain(error), "Fix that, then run doctor again.")


def _store(workspace: Workspace) -> Iterator[Finding]:
    if not workspace.store.is_dir():
        yield Finding("Store", f"{workspace.store} will be created by the first call")
        return
    yield Finding("Store", f"{workspace.store}, {count(sum(1 for _ in folders.scan(workspace)), 'task')}")
    if not os.access(workspace.store, os.W_OK):
        yield Finding("Store", "it is not writable", "Fix the folder's permissions.")
    if troubled := list(dict.fromkeys(problem.task_id for problem in inspection.inspect(workspace) if problem.task_id)):
        yield Finding(
            "Store", f"problems in {quote_list(troubled)}", f"Run {user_command(workspace, 'check')} for details."
        )


def _settings(workspace: Workspace, launch: Launch | None) -> Iterator[Finding]:
    config = workspace.config()
    has_file = workspace.read(CONFIG_FILE) is not None
    yield Finding(
        "Settings",
        f"from {display_path(CONFIG_FILE)}" if has_file else f"the defaults, without {display_path(CONFIG_FILE)}",
    )
    yield Finding("Gates", ", ".join(f"{key} = {str(value).lower()}" for key, value in asdict(config.gates).items()))
    choice = choose_toolsets(
        workspace, launch and launch.option("--toolsets"), os.environ | (launch.env if launch else {})
    )
    yield Finding("Toolsets", f"{', '.join(choice.names)} ({choice.reason})")
    if untrusted := trust.untrusted(workspace, config.checks):
        yield Finding("Checks", f"not trusted: {quote_list(untrusted)}", f"Run {user_command(workspace, 'trust')}.")
    else:
        trusted = f"{quote_list(list(config.checks))}, trusted in {home_folder()}"
        yield Finding("Checks", trusted if config.checks else "none, so completion runs no tests")


def _server(workspace: Workspace, launch: Launch | None) -> Iterator[Finding]:
    source = f"from {entry.FILE}" if launch else f"this installation; {entry.FILE} has no command for it"
    launch = launch or Launch(server_command(), env={WORKING_DIR: str(workspace.root)})
    server = f"{join([launch.command, *launch.args])} ({source})"
    try:
        yield Finding(
            "Server", f"{server} started, and lists {count(len(probe.list_tools(launch, workspace.root)), 'tool')}"
        )
    except TaskflowError as error:
        yield Finding(
            "Server", f"{server}: {error}", f"Fix that, or run {_init(workspace, '--force')} for a new entry."
        )


def _claude_code(workspace: Workspace) -> Iterator[Finding]:
    root = workspace.root
    commands = claude_code.hook_commands(changes.read_json(root, claude_code.SETTINGS_FILE))
    if not commands:
        if workspace.config().gates.edits == "off":
            yield Finding("Claude Code", f"no hooks or sub-agents; {_init(workspace)} adds them")
        else:
            yield Finding("Claude Code", "gates.edits is on, but no hook enforces it", f"Run {_init(workspace)}.")
        return
    outdated = [change.name for change in claude_code.install(root, force=False) if change.old != change.new]
    if off := [name for name in claude_code.ALL_SETTINGS if changes.read_json(root, name).get("disableAllHooks")]:
        yield Finding("Claude Code", "the hooks are switched off", f"Take disableAllHooks out of {off[0]}.")
    elif lost := _not_runnable(commands):
        yield Finding("Claude Code", f"the hooks run {lost}, which isn't there", f"Run {_init(workspace, '--force')}.")
    elif outdated:
        yield Finding("Claude Code", f"missing or out of date: {quote_list(outdated)}", f"Run {_init(workspace)}.")
    else:
        yield Finding("Claude Code", "hooks, sub-agents and /taskflow are installed")


def _git(workspace: Workspace) -> Iterator[Finding]:
    attributes, driver = git.attributes(workspace.root, wanted=True), git.registered_driver(workspace.root)
    if attributes.old != attributes.new:
        yield Finding("Git", f"task files merge as plain text; {_init(workspace, '--git')} adds the merge driver")
    elif not driver or _not_runnable([driver]):
        yield Finding("Git", "this clone has no working merge driver", f"Run {_init(workspace, '--git')}.")
    else:
        yield Finding("Git", "the merge driver is registered")


def _notion(workspace: Workspace, environment: Mapping[str, str]) -> Iterator[Finding]:
    if notion_settings(workspace.root, environment):
        from taskflow.refine import querying
        from taskflow.refine.notion.api import connect
        from taskflow.refine.notion.source import NotionSource

        with connect(workspace, environment) as api:
            notion = NotionSource(workspace, api)
            tagged = querying.query(notion, None, tagged=True).tickets
            yield Finding("Notion", f"connected to the database, which has {count(len(tagged), 'tagged task')}")
            notion.check_comment_rights()


def _not_runnable(command_lines: list[str]) -> str | None:
    programs = (next(word for word in shlex.split(line) if "=" not in Path(word).parts[0]) for line in command_lines)
    return next((name for name in programs if "$" not in name and not shutil.which(os.path.expanduser(name))), None)


def _init(workspace: Workspace, *flags: str) -> str:
    return user_command(workspace, "init").removesuffix("`") + "".join(f" {flag}" for flag in flags) + "`"
