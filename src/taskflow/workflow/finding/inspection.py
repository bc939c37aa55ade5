"""Validating the whole store, for CI and pre-commit."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from taskflow.host.privacy import Secrets
from taskflow.model import checklist, ids, item_details
from taskflow.model.documents import COMMENTS_FILE, RECORD_FILE, Document
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.status import Status
from taskflow.model.steps import Action, Notice, Step
from taskflow.store import folders
from taskflow.store.workspace import Workspace
from taskflow.text import caseless_key, printable, quote_list
from taskflow.text.diffs import conflict_line, describe_conflict
from taskflow.workflow.checklists import definition_of_done
from taskflow.workflow.proving import checks
from taskflow.workflow.rules import blockers, templates
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, load


class Problem(NamedTuple):
    task_id: str | None
    message: str


def inspect(workspace: Workspace) -> list[Problem]:
    problems: list[Problem] = []
    spellings: dict[str, str] = {}
    secrets = checks.secrets_of(workspace, workspace.root)
    tops = (folders.top(workspace, archived=archived) for archived in (False, True))
    for folder in sorted(chain(*(folders.scan_below(workspace, top) for top in tops)), key=lambda folder: folder.id):
        if folder.name_problem:
            problems.append(Problem(printable(folder.id), f"It is skipped until it is renamed. {folder.name_problem}"))
            continue
        task = Task(folder)
        problems += (Problem(folder.id, message) for message in (*_problems_of(task), *_leaks(task, secrets)))
        if (twin := spellings.setdefault(caseless_key(folder.id), folder.path)) != folder.path:
            problems.append(Problem(folder.id, f"Its name differs from {twin} only by letter case or Unicode form."))
    others = template_problems(workspace)
    others += (text for feature in features_of(workspace) for text in feature.problems())
    return problems + [Problem(None, text) for text in others]


def template_problems(workspace: Workspace) -> list[str]:
    return [*templates.problems(workspace), *definition_of_done.problems(workspace)]


def done_by_hand(task: Task) -> Iterator[Notice]:
    if task.status is Status.DONE and "closed" not in task.record:
        yield Notice("It is marked done, but never went through the completion gate.", Step(Action.REOPEN, task.id))


def _leaks(task: Task, secrets: Secrets) -> Iterator[str]:
    """In a test's output any value of the environment counts. In what people wrote, only those named as secrets do."""
    proof = task.record.get("closed", {}).get("proof")
    failures = [test["failure"] for test in proof.get("tests", [])] if proof else []
    failures += [proof["failure"]["output"]] if proof and "failure" in proof else []
    for file in sorted(task.folder.present):
        names = secrets.found_in(task.file_text(file) or "", only_certain=True)
        names += secrets.found_in("\n".join(failures), only_certain=False) if file == RECORD_FILE else []
        if names:
            what = ", ".join(dict.fromkeys(names))
            yield f"{file} holds a secret: {what}. Take it out, and change the secret if the file was ever committed."


def _problems_of(task: Task) -> Iterator[str]:
    task.file_text(COMMENTS_FILE)
    yield from (problem.text for problem in task.problems.values())
    for file in (Document.INVESTIGATION.file, Document.PLAN.file, COMMENTS_FILE):
        if line := conflict_line(task.file_text(file) or ""):
            yield describe_conflict(task.folder.display_path(file), line)
    if ids.is_archived(task.id):
        return
    if clashes := checklist.clashing_labels(task.items):
        yield f"Checklist items share a label: {quote_list(clashes)}."
    if cycle := item_details.find_cycle(task.details):
        yield f"Checklist items wait for each other: {cycle}."
    if not task.status.is_closed:
        yield from (blocker.text for document in Document for blocker in blockers.out_of_order(task, document))
    yield from (warning.text for warning in done_by_hand(task))
    for dependency in task.record.get("dependencies", []):
        try:
            if not ((other := load(task.workspace, dependency)).folder.exists or other.in_archive()):
                yield f"It depends on '{dependency}', which doesn't exist."
        except (InvalidInput, BrokenFile) as error:
            yield f"It has a bad dependency. {error}"
