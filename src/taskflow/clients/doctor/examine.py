"""The examinations, in the order of the report."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from taskflow.clients.adapters import CLIENTS, DEFAULT_CLIENT, load_client
from taskflow.clients.adapters.client import Client, Finding, UntrustedFolder, init_command, served_root
from taskflow.clients.formats import shell_lines
from taskflow.clients.formats.server_entry import Launch, server_command
from taskflow.clients.install import changes, git, installer
from taskflow.host import trust
from taskflow.host.home import home_folder
from taskflow.host.invocation import join, user_command
from taskflow.host.progress import Progress
from taskflow.model.config import Gates
from taskflow.model.errors import TaskflowError
from taskflow.refine.notion.settings import KEYS, notion_settings
from taskflow.registry import choose_toolsets, open_workspace
from taskflow.store import folders
from taskflow.store.discovery import WORKING_DIR, ProjectRoot
from taskflow.store.workspace import CONFIG_FILE, Workspace, display_path
from taskflow.text import count, quote_list
from taskflow.wording import PersonWording
from taskflow.workflow.finding import inspection
from taskflow.workflow.proving import checks


def examine(project: ProjectRoot, confirm: Callable[[str], bool], progress: Progress) -> Iterator[Finding]:
    """A finding with a remedy is a problem. `confirm` asks the person before a command from the project is run."""
    yield Finding("Project", f"{project.root} ({project.reason})")
    here = open_workspace(project.root)
    clients = installer.clients_in_use(project.root) or [load_client(DEFAULT_CLIENT)]
    entries: dict[str, Launch] = {}
    served_roots: dict[str, Path] = {}
    for client in clients:
        try:
            if entry := client.server_entry(project.root, os.environ):
                entries[client.entry.file] = entry
                served_roots[client.entry.file] = served_root(client, entry, project.root, os.environ)
        except UntrustedFolder as error:
            remedy = f"If you share that store, set {WORKING_DIR} to it in your own environment, or untrack the file."
            yield Finding("Project", str(error), remedy)
        except TaskflowError as error:
            yield Finding("Server", str(error), f"Fix the taskflow entry in {client.entry.file}.")
    # The first entry decides which store and settings are examined.
    entry_file = next(iter(entries), clients[0].entry.file)
    launch, served = entries.get(entry_file), open_workspace(served_roots.get(entry_file, here.root))
    for file, root in served_roots.items():
        if root != served.root:
            yield Finding("Project", f"{file} points the server at {root}, so its client has other tasks")
    if served.root != here.root:
        yield Finding("Project", f"{entry_file} points the server and the hooks at {served.root}, examined below")
    examinations = {
        "Store": _store(served),
        "Settings": _settings(served, launch),
        "Checks": _checks(served, progress),
        "Server": _servers(here, entries or {entry_file: None}, confirm),
        **{client.title: diagnose_client(here, client) for client in clients},
        "Git": _git(served, here.root, clients),
        "Notion": _notion(served, launch),
    }
    for subject, findings in examinations.items():
        try:
            yield from findings
        except (TaskflowError, OSError) as error:
            yield Finding(subject, PersonWording(served).describe(error), "Fix that, then run doctor again.")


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
    yield from (Finding("Templates", problem, "Fix that file.") for problem in inspection.template_problems(workspace))


def _gate_settings(gates: Gates) -> Iterator[str]:
    """A list is left out unless the project has set it."""
    for key, value in asdict(gates).items():
        if isinstance(value, bool | str):
            yield f"{key} = {str(value).lower()}"
        elif value != getattr(Gates(), key):
            yield f"{key} = {value}"


def _settings(workspace: Workspace, launch: Launch | None) -> Iterator[Finding]:
    config = workspace.config()
    has_file = workspace.read(CONFIG_FILE) is not None
    yield Finding(
        "Settings",
        f"from {display_path(CONFIG_FILE)}" if has_file else f"the defaults, without {display_path(CONFIG_FILE)}",
    )
    yield Finding("Gates", ", ".join(_gate_settings(config.gates)))
    choice = choose_toolsets(
        workspace, launch and launch.option("--toolsets"), os.environ | (launch.env if launch else {})
    )
    yield Finding("Toolsets", f"{', '.join(choice.names)} ({choice.reason})")
    if untrusted := trust.untrusted(workspace, config.checks):
        yield Finding("Checks", f"not trusted: {quote_list(untrusted)}", f"Run {user_command(workspace, 'trust')}.")
    else:
        trusted = f"{quote_list(list(config.checks))}, trusted in {home_folder()}"
        yield Finding("Checks", trusted if config.checks else "none, so completion runs no tests")


def _checks(workspace: Workspace, progress: Progress) -> Iterator[Finding]:
    """Run those that are trusted, as a completion would."""
    try:
        declared = workspace.config().checks
    except TaskflowError:
        return  # That is reported with the settings.
    trusted = {name: check for name, check in declared.items() if not trust.untrusted(workspace, {name: check})}
    for outcome in checks.run_without_baseline(workspace, trusted, workspace.root, progress, keep_going=True):
        where = f"[checks.{outcome.name}] in {display_path(CONFIG_FILE)}"
        if not outcome.passed:
            otherwise = "add `allow_known_failures = true` to" if outcome.failures else "correct the command of"
            remedy = f"No task can be completed until it passes. Fix the cause, or {otherwise} {where}."
            yield Finding("Checks", f"{outcome.headline}\n{outcome.details}", remedy)
        elif outcome.invocations and not (outcome.ran_tests or outcome.failures):
            yield Finding("Checks", outcome.headline, f"It can prove nothing. Correct the command of {where}.")
        else:
            yield Finding("Checks", outcome.headline)


def _servers(
    workspace: Workspace, entries: Mapping[str, Launch | None], confirm: Callable[[str], bool]
) -> Iterator[Finding]:
    """Try each different entry once."""
    tried: list[Launch | None] = []
    for entry_file, entry in entries.items():
        if entry not in tried:
            tried.append(entry)
            yield from _server(workspace, entry, entry_file, confirm)


def _server(
    workspace: Workspace, entry: Launch | None, entry_file: str, confirm: Callable[[str], bool]
) -> Iterator[Finding]:
    from taskflow.clients.doctor import probe  # It imports the SDK, which is slow.

    source = f"from {entry_file}" if entry else f"this installation; {entry_file} has no command for it"
    launch = entry or Launch(server_command(), env={WORKING_DIR: str(workspace.root)})
    variables = [f"{name}={value}" for name, value in probe.unusual_variables(launch).items()]
    line = join([*variables, launch.command, *launch.args])
    # On one line and with nothing invisible, since the person decides by it.
    server = f"{line if line.isprintable() else ascii(line)} ({source})"
    client = next(name for name in CLIENTS if load_client(name).entry.file == entry_file)
    remedy = f"Fix that, or run {_install_command(workspace, client, '--force')} for a new entry."
    own = probe.as_our_own(launch, workspace.root) if entry else launch
    if not own and not probe.find_program(launch, workspace.root):
        yield Finding("Server", f"{server}: it can't be started (no such program)", remedy)
    elif not own and not confirm(f"{server}\nThis is not just this installation's server. Run it, as you?"):
        reason = "it is not just this installation's server, so doctor runs it only if you agree at a terminal"
        yield Finding("Server", f"{server} was not run: {reason}", skipped=True)
    else:
        try:
            tools = probe.list_tools(own or launch, workspace.root)
            yield Finding("Server", f"{server} started, and lists {count(len(tools), 'tool')}")
        except TaskflowError as error:
            yield Finding("Server", f"{server}: {error}", remedy)


def diagnose_client(workspace: Workspace, client: Client) -> Iterator[Finding]:
    own = client.diagnose_hooks(workspace)
    if client.hook_commands(workspace.root) or not own:
        yield _installation(workspace, client)
    yield from filter(None, [own])


def _installation(workspace: Workspace, client: Client) -> Finding:
    subject, init = client.title, _install_command(workspace, client.name)
    commands, additions = (
        client.hook_commands(workspace.root),
        installer.plan_install(client, workspace.root, force=False),
    )
    if not commands:
        # A pasted entry is a complete set-up too, where that is all that plain `init` offers.
        is_pasted = client.name != DEFAULT_CLIENT and not changes.any_generated(additions)
        if is_pasted or workspace.config().gates.edits == "off":
            return Finding(subject, f"no hooks or sub-agents; {init} adds them")
        return Finding(subject, "gates.edits is on, but no hook enforces it", f"Run {init}.")
    for line in commands:
        if problem := shell_lines.find_problem(line, workspace.root):
            return Finding(
                subject, f"the hooks run {problem}", f"Run {_install_command(workspace, client.name, '--force')}."
            )
    if outdated := [change.name for change in additions if change.old != change.new]:
        return Finding(subject, f"missing or out of date: {quote_list(outdated)}", f"Run {init}.")
    return Finding(subject, f"hooks, sub-agents and {client.command} are installed")


def _install_command(workspace: Workspace, client: str, *flags: str) -> str:
    return init_command(workspace, *(() if client == DEFAULT_CLIENT else ("--client", client, "--write")), *flags)


def _git(workspace: Workspace, root: Path, clients: list[Client]) -> Iterator[Finding]:
    """`root` has the clients' files, even if they point the server at another store."""
    installed: list[str] = []
    for client in clients:
        with suppress(TaskflowError):  # That is reported with the client.
            removal = installer.plan_uninstall(client, root, force=True)
            installed += (change.name for change in removal if change.old != change.new)
    yield from git.ignored_files(root, installed)
    attributes = git.attributes(workspace.root, git.MERGING, wanted=True)
    if attributes.old != attributes.new:
        yield Finding(
            "Git", f"task files merge as plain text; {init_command(workspace, '--git')} adds the merge driver"
        )
    elif problem := git.driver_problem(workspace.root):
        yield Finding("Git", problem, f"Run {init_command(workspace, '--git')}.")
    else:
        yield Finding("Git", "the merge driver is registered, and merged a sample")


def _notion(workspace: Workspace, launch: Launch | None) -> Iterator[Finding]:
    # As with .env, the entry may give the token and the database, but not the address that the token is sent to.
    environment = os.environ | {key: value for key, value in (launch.env if launch else {}).items() if key in KEYS}
    if notion_settings(workspace.root, environment):
        from taskflow.refine.notion.api import connect
        from taskflow.refine.notion.source import NotionSource

        with connect(workspace, environment) as api:
            notion = NotionSource(workspace, api)
            tagged = notion.query(None, tagged=True).tickets
            yield Finding("Notion", f"connected to the database, which has {count(len(tagged), 'tagged task')}")
            notion.check_comment_rights()
