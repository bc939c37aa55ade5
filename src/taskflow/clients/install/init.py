"""`taskflow init`."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from taskflow.clients.adapters.client import Client, UntrustedFolder, served_root
from taskflow.clients.install import changes, config_file, git, installer, test_commands
from taskflow.clients.install.changes import FileChange
from taskflow.host import trust
from taskflow.host.progress import Progress
from taskflow.model.config import Check, ProofGate
from taskflow.model.errors import BrokenFile, InvalidInput, Refused
from taskflow.proof.results import Status
from taskflow.registry import open_workspace
from taskflow.store import files
from taskflow.store.discovery import STORE
from taskflow.store.repository import Repository
from taskflow.store.workspace import Workspace
from taskflow.text import count, quote_list
from taskflow.workflow.proving import checks

_JUNIT_HINT = "If its runner can write JUnit XML, set `junit` on the check to that report's path."


@dataclass(frozen=True)
class Options:
    client: Client
    is_by_hand: bool
    """Print the server's entry, and install nothing."""
    git: bool
    dry_run: bool
    force: bool
    check: str | None = None
    """A test command to write and to trust."""
    confirm: Callable[[str], bool] = lambda _: False
    progress: Progress = field(default_factory=Progress)


def install(workspace: Workspace, options: Options) -> list[str]:
    """Returns a report. A file that can't be parsed stops it before anything is changed."""
    root, client = workspace.root, options.client
    if not options.is_by_hand and root == Path(os.path.expanduser("~")).resolve():
        cause = f"This is your home folder, whose {client.folder} applies to every project."
        raise Refused(f"{cause} Name a project with -C.")
    planned = [] if options.is_by_hand else installer.plan_install(client, root, force=options.force)
    served = workspace if options.is_by_hand else open_workspace(_served_root(root, client))
    checks_before = _checks(served)
    candidates = [] if checks_before else test_commands.candidates(served.root)
    check = _chosen_check(candidates, options)
    # Where the person sets the client up, nothing is written unless they want a check, not even a config.
    if planned or client.needs_store or check:
        planned.append(_config(root, served, options, candidates, check))
    remarks = _describe_check(served, check, options) if check else [] if checks_before else [_suggest(candidates)]
    was_set_up = changes.any_generated(planned)
    if options.git:
        git.require_repository(root)
    if attributes := [*git.FOLDING * bool(planned and Repository.containing(root)), *git.MERGING * options.git]:
        planned.append(git.attributes(root, attributes, wanted=True))
    report = _apply(planned, options)
    for change in planned if not options.dry_run else ():
        is_first = change.old != change.new if change.name == git.ATTRIBUTES_FILE else not was_set_up
        changes.keep_original(change, is_first=is_first)
    for finding in git.ignored_files(root, (change.name for change in planned)) if planned else ():
        report.append(f"Warning: {finding.fact}. {finding.remedy}")
    report += remarks
    if check and not options.dry_run:
        for old in (old for old in checks_before if old not in _checks(served)):
            trust.revoke(served, old)
        trust.add(served, Check(check))
        report += _try_check(served, check, options)
    if options.git:
        if not options.dry_run:
            git.register(root)
        report.append(f"{'Would register' if options.dry_run else 'Registered'} the merge driver in this clone")
    if options.is_by_hand:
        return [*report, client.instructions(root)]
    return report if options.dry_run else [*report, f"Next: {client.next_step.format(root=root)}"]


def uninstall(workspace: Workspace, options: Options) -> list[str]:
    """Tasks stay, and so does a config that the user changed, and whatever another client still needs."""
    root = workspace.root
    planned = [] if options.is_by_hand else installer.plan_uninstall(options.client, root, force=options.force)
    others = [client.title for client in installer.clients_in_use(root) if client is not options.client]
    if is_last := bool(planned) and not others:
        config = changes.read(root, config_file.NAME)
        is_ours = config is not None and config_file.is_unchanged(config)
        planned.append(FileChange(root, config_file.NAME, config, None if is_ours else config))
    if with_git := options.git or is_last:
        planned.append(git.attributes(root, [*git.FOLDING * is_last, *git.MERGING], wanted=False))
    planned = [changes.restoring_original(change, force=options.force) for change in planned]
    checks_before = _checks(workspace)
    report = _apply([change for change in planned if change.old != change.new or change.remark], options)
    for check in checks_before:
        if check not in _checks(workspace):
            trust.revoke(workspace, check)
    for change in planned if not options.dry_run else ():
        changes.forget_original(change)
    if with_git and git.registered_driver(root):
        if not options.dry_run:
            git.unregister(root)
        report.append(f"{'Would remove' if options.dry_run else 'Removed'} the merge driver from this clone")
    if options.is_by_hand:
        report.append(options.client.removal_instructions())
    elif report and others:
        report.append(f"Kept the settings in {STORE}, for {' and '.join(others)}")
    return report or ["Nothing to remove."]


def _served_root(root: Path, client: Client) -> Path:
    """Where the server and the hooks will look for the config."""
    with suppress(InvalidInput, BrokenFile, UntrustedFolder):  # Such an entry is for doctor to report.
        if (launch := client.server_entry(root, os.environ, inherited=False)) and launch.names_project:
            return served_root(client, launch, root, os.environ)
    return root


def _config(root: Path, served: Workspace, options: Options, candidates: list[str], check: str | None) -> FileChange:
    settings, old = served.config(), changes.read(served.root, config_file.NAME)
    new = config_file.new_config(*candidates[:1]) if old is None else old
    if check:
        new = config_file.with_check(new, settings, check)
    remark = "" if served.root == root else f"in {served.root}, where {options.client.entry.file} points the server"
    return FileChange(served.root, config_file.NAME, old, new, remark)


def _chosen_check(candidates: list[str], options: Options) -> str | None:
    if options.check is not None:
        if not options.check.strip():
            raise InvalidInput("--check needs a command, such as 'pytest -q'.")
        files.require_storable(options.check, "The command")
        return options.check
    question = "Use `{}` as the project's check? It will run as you, when an agent asks or completes a task."
    if len(candidates) == 1 and not options.dry_run and options.confirm(question.format(*candidates)):
        return candidates[0]
    return None


def _suggest(candidates: list[str]) -> str:
    commands = " or ".join(f"`taskflow init --check {shlex.quote(each)}`" for each in candidates or ["TEST_COMMAND"])
    return f"No check is set up. To have changes proved by your tests, run {commands}."


def _describe_check(served: Workspace, command: str, options: Options) -> list[str]:
    """Call it before the config is changed."""
    settings = served.config()
    lines = [f"{'Would trust' if options.dry_run else 'Trusted'} the check `{command}`"]
    if better := test_commands.in_own_environment(served.root, command):
        lines.append(f"Warning: The check won't activate the project's environment. You may mean `{better}`.")
    if settings.gates.proof is ProofGate.OFF:
        verb = "Would set" if options.dry_run else "Set"
        lines.append(f'{verb} gates.proof to "explain": a task that is not proved needs a reason')
    others = {name: check for name, check in settings.checks.items() if check.identity != command}
    if len(others) == len(settings.checks) and (old := others.pop(config_file.CHECK_NAME, None)):
        lines[0] += f", in place of `{old.run}`"
    if others:
        where = config_file.NAME
        lines.append(f"Kept the other checks: {quote_list(list(others))}. To stop one, delete its table in {where}.")
    if untrusted := trust.untrusted(served, others):
        lines.append(f"Not trusted yet: {quote_list(untrusted)}. To read and allow them, run `taskflow trust`.")
    return lines


def _try_check(served: Workspace, command: str, options: Options) -> list[str]:
    """Run it once, so that the person learns now what an agent would learn at completion."""
    name, check = next(pair for pair in served.config().checks.items() if pair[1].identity == command)
    (outcome,) = checks.run_without_baseline(served, {name: check}, served.root, options.progress, keep_going=True)
    failing = [test.id for test in outcome.tests if test.status in (Status.FAILED, Status.NOT_LOADED)]
    found = f"Ran it, and found {count(len(outcome.tests), 'test')}"
    if not outcome.passed and not outcome.failures:
        return [f"Warning: {outcome.headline} No task can be completed until it passes.", outcome.details]
    if outcome.invocations and not (outcome.ran_tests or failing):
        return ["Warning: It passes, but ran no test, so nothing can be proved with it."]
    if not outcome.tests:
        return [f"Warning: It passes, but names no tests, so nothing can be proved with it. {_JUNIT_HINT}"]
    if not failing:
        skipped = sum(test.status is Status.SKIPPED for test in outcome.tests)
        return [f"{found}: all pass" + (f", apart from {skipped} skipped or expected to fail." if skipped else ".")]
    lines = [f"{found}, of which {len(failing)} {'fails' if len(failing) == 1 else 'fail'}: {quote_list(failing, 3)}."]
    if check.allow_known_failures:
        return lines
    if options.confirm(f"{lines[0]} Let tasks be completed as long as no other test fails?"):
        allowed = {"allow_known_failures": True}
        changes.edit_settings(served.root, config_file.NAME, lambda data: data["checks"][name].update(allowed)).apply()
        return [*lines, "Set allow_known_failures on the check."]
    where = f"[checks.{name}] in {config_file.NAME}"
    return [*lines, f"Tasks can't be completed while they do, unless you add `allow_known_failures = true` to {where}."]


def _checks(workspace: Workspace) -> list[Check]:
    with suppress(BrokenFile):
        return list(workspace.config().checks.values())
    return []


def _apply(planned: list[FileChange], options: Options) -> list[str]:
    for change in planned:
        if change.old != change.new:
            change.require_safe_path()
            if change.name.startswith(f"{STORE}/"):
                Workspace(change.root).path(change.name.removeprefix(f"{STORE}/"))  # The store's own rule for links.
    for change in planned if not options.dry_run else ():
        change.apply()
    return [change.describe(dry_run=options.dry_run) for change in planned]
