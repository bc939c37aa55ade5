"""Creating tasks: all of a batch, or none."""

import json
from collections.abc import Generator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, NamedTuple, Required, cast

from taskflow.host.progress import Progress
from taskflow.model import limits
from taskflow.model.documents import RECORD_FILE
from taskflow.model.errors import InvalidInput, Refused, TaskflowError
from taskflow.model.ids import unique_slug
from taskflow.model.record import Record, TaskFields
from taskflow.model.status import Status, check_transition
from taskflow.store import files, folders
from taskflow.store.workspace import LOCAL, Workspace
from taskflow.text import caseless_key, fingerprint, quote_list
from taskflow.tracker import fields, projects
from taskflow.workflow.changes import milestones
from taskflow.workflow.gates import completion
from taskflow.workflow.tasks.feature import features_of
from taskflow.workflow.tasks.task import Task, load
from taskflow.workflow.tasks.transitions import amended

_MOST_AT_ONCE = 1_000


class NewTask(TaskFields, total=False):
    title: Required[str]
    task_id: Annotated[str, "By default made from the title"]
    status: Status


class _Draft(NamedTuple):
    task: Task
    record: Record
    status: Status


class _IdTaken(Exception):
    """Another writer took an id between the draft and the write."""


def create(workspace: Workspace, wanted: Sequence[NewTask], progress: Progress) -> list[Task]:
    limits.require_within(len(wanted), _MOST_AT_ONCE, "The batch", "tasks")
    journal = _Journal(workspace, wanted)
    completion_fields = Record()
    if any(new.get("status") is Status.DONE for new in wanted):
        _draft_all(workspace, wanted, journal.ids())  # Report invalid input before the slow checks run.
        completion_fields = completion.check_created_as_done(workspace, progress)
    with journal.locked():
        while True:
            drafts = _draft_all(workspace, wanted, journal.ids())
            journal.save(list(drafts))
            with suppress(_IdTaken):
                _write(workspace, drafts, completion_fields)
                break
            journal.save([])
    created = [draft.task for draft in drafts.values()]
    for feature in features_of(workspace):
        feature.on_created(created)
    if len(created) == 1 and created[0].status is Status.IN_PROGRESS:
        milestones.record_start(created[0], reset=True)
    return created


class _Journal:
    """The ids of a batch that is being written. Sent again after a kill, the batch goes on where it stopped."""

    def __init__(self, workspace: Workspace, wanted: Sequence[NewTask]) -> None:
        self._workspace, self._is_batch = workspace, len(wanted) > 1
        self._key = fingerprint(json.dumps(wanted, sort_keys=True))
        self._path = workspace.path(LOCAL, "batches", self._key)

    @contextmanager
    def locked(self) -> Generator[None]:
        with self._workspace.lock(f"batch-{self._key[:2]}") if self._is_batch else nullcontext():
            try:
                yield
            finally:
                self.save([])

    def ids(self) -> list[str]:
        return files.read_optional_json(self._path, list[str]) or []

    def save(self, ids: list[str]) -> None:
        if not self._is_batch:
            return
        if ids:
            files.write(self._path, json.dumps(ids).encode())
        else:
            files.remove(self._path)


def _draft_all(workspace: Workspace, wanted: Sequence[NewTask], earlier_ids: list[str]) -> dict[str, _Draft]:
    """Check everything, and write nothing."""
    workspace.config()
    taken = {caseless_key(name) for name in files.names_in(workspace.path())}
    taken |= {caseless_key(new["task_id"]) for new in wanted if "task_id" in new}
    spellings: dict[Path, dict[str, str]] = {}
    drafts: dict[str, _Draft] = {}
    for number, (new, earlier_id) in enumerate(zip_longest(wanted, earlier_ids[: len(wanted)]), 1):
        try:
            name = (
                earlier_id or new.get("task_id") or unique_slug(new["title"], lambda slug: caseless_key(slug) in taken)
            )
            task = load(workspace, name)
            is_new_or_changed = bool(earlier_id) and task.title == " ".join(new["title"].split())
            if (task.folder.exists and not is_new_or_changed) or task.id in drafts:
                raise Refused(f"Task '{task.id}' already exists. Change that one, or choose another id.")
            folders.check_new(task.folder, spellings)
            taken.add(caseless_key(task.id))
            drafts[task.id] = _Draft(task, _new_record(task, new), new.get("status", Status.NOT_STARTED))
        except TaskflowError as error:
            if len(wanted) == 1:
                raise
            message = f"Task {number} ({quote_list([new['title']])}): {error} No task was created."
            raise type(error)(message, step=error.step, more=error.more) from None
    fields.check_dependencies(workspace, _dependencies(drafts))
    return drafts


def _write(workspace: Workspace, drafts: dict[str, _Draft], completion_fields: Record) -> None:
    """Dependencies are written first, so that even a kill leaves none dangling."""
    order = fields.check_dependencies(workspace, _dependencies(drafts))
    records = {
        name: _with_status(drafts[name], completion_fields) for name in order if not drafts[name].task.folder.exists
    }
    spellings: dict[Path, dict[str, str]] = {}
    written: list[Task] = []

    def save(name: str) -> None:
        task = drafts[name].task
        if load(workspace, name).folder.exists:
            raise _IdTaken
        folders.check_new(task.folder, spellings)
        if project_id := records[name].get("project_id"):
            projects.get(workspace, project_id)
        written.append(task)
        task.save_record(records[name])

    def roll_back(task: Task) -> None:
        latest = load(workspace, task.id)
        if latest.folder.present <= {RECORD_FILE} and latest.record in (task.record, {}):  # Nobody has built on it.
            with suppress(OSError):  # One failure must not stop the rest of the rollback.
                folders.discard(task.folder, RECORD_FILE)

    try:
        workspace.in_turns(records, save)
    except BaseException:
        workspace.in_turns(written, roll_back)
        raise


def _new_record(task: Task, new: NewTask) -> Record:
    if new.get("status") is Status.DROPPED:
        raise InvalidInput("A task can't be created as dropped. Create it, then drop it with a reason.")
    check_transition(Status.NOT_STARTED, new.get("status", Status.NOT_STARTED))
    given = {name: value for name, value in new.items() if name not in ("task_id", "status")}
    new_record = fields.apply(task, cast(fields.Changes, given)) | {"status": Status.NOT_STARTED}
    if new.get("status") is Status.DONE:
        completion.check_completable(task.with_record(new_record))
    return new_record


def _with_status(draft: _Draft, completion_fields: Record) -> Record:
    if draft.status is Status.DONE:
        return amended(draft.task.workspace, draft.record | completion_fields, closing=True)
    return draft.record | {"status": draft.status}


def _dependencies(drafts: dict[str, _Draft]) -> dict[str, list[str]]:
    return {name: draft.record.get("dependencies", []) for name, draft in drafts.items()}
