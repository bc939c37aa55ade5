"""Creating tasks: all of a batch, or none."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, NamedTuple, Required, cast

from taskflow.model import limits
from taskflow.model.documents import RECORD_FILE
from taskflow.model.errors import InvalidInput, Refused, TaskflowError
from taskflow.model.record import Record, TaskFields
from taskflow.model.slugs import unique_slug
from taskflow.model.status import Status, check_transition
from taskflow.model.text import caseless_key, quote_list
from taskflow.store import files, folders
from taskflow.store.workspace import Workspace
from taskflow.tracker import fields
from taskflow.workflow.feature import features_of
from taskflow.workflow.gates import completion
from taskflow.workflow.progress import Progress
from taskflow.workflow.tasks.task import Task, load

_MOST_AT_ONCE = 1_000


class NewTask(TaskFields, total=False):
    title: Required[str]
    task_id: Annotated[str, "By default made from the title"]
    status: Status


class _Draft(NamedTuple):
    task: Task
    record: Record
    status: Status


def create(workspace: Workspace, wanted: Sequence[NewTask], progress: Progress) -> list[Task]:
    limits.require_within(len(wanted), _MOST_AT_ONCE, "The batch", "tasks")
    run = completion.CheckRun({}, [])
    if any(new.get("status") is Status.DONE for new in wanted):
        _draft(workspace, wanted)  # A mistake shows now, and not after the checks have run.
        run = completion.run_checks(workspace, workspace.config().checks, progress, None)
    with workspace.lock():
        drafts = _draft(workspace, wanted)
        # Dependencies are written first, so that even a kill leaves none dangling.
        order = fields.check_dependencies(workspace, _dependencies(drafts))
        records = {name: _with_status(drafts[name], run) for name in order}
        with _undone_on_error(drafts):
            for name, new_record in records.items():
                drafts[name].task.save_record(new_record)
        created = [draft.task for draft in drafts.values()]
        for feature in features_of(workspace):
            feature.on_created(created)
        return created


def _draft(workspace: Workspace, wanted: Sequence[NewTask]) -> dict[str, _Draft]:
    """Check everything, and write nothing."""
    workspace.config()
    taken = {caseless_key(name) for name in files.names_in(workspace.store)}
    taken |= {caseless_key(new["task_id"]) for new in wanted if "task_id" in new}
    spellings: dict[Path, dict[str, str]] = {}
    drafts: dict[str, _Draft] = {}
    for number, new in enumerate(wanted, 1):
        try:
            task = load(
                workspace, new.get("task_id") or unique_slug(new["title"], lambda slug: caseless_key(slug) in taken)
            )
            if task.folder.exists or task.id in drafts:
                raise Refused(f"Task '{task.id}' already exists. Change that one, or choose another id.")
            folders.check_new(task.folder, spellings)
            taken.add(caseless_key(task.id))
            drafts[task.id] = _Draft(task, _record(task, new), new.get("status", Status.NOT_STARTED))
        except TaskflowError as error:
            if len(wanted) == 1:
                raise
            message = f"Task {number} ({quote_list([new['title']])}): {error} No task was created."
            raise type(error)(message, step=error.step, more=error.more) from None
    fields.check_dependencies(workspace, _dependencies(drafts))
    return drafts


def _record(task: Task, new: NewTask) -> Record:
    if new.get("status") is Status.DROPPED:
        raise InvalidInput("A task can't be created as dropped. Create it, then drop it with a reason.")
    check_transition(Status.NOT_STARTED, new.get("status", Status.NOT_STARTED))
    given = {name: value for name, value in new.items() if name not in ("task_id", "status")}
    new_record = fields.apply(task, cast(fields.Changes, given)) | {"status": Status.NOT_STARTED}
    if new.get("status") is Status.DONE:
        completion.check_completable(task.with_record(new_record))
    return new_record


def _with_status(draft: _Draft, run: completion.CheckRun) -> Record:
    if draft.status is Status.DONE:
        return completion.recheck(draft.task.with_record(draft.record), run).first_record()
    return draft.record | {"status": draft.status}


def _dependencies(drafts: dict[str, _Draft]) -> dict[str, list[str]]:
    return {name: draft.record.get("dependencies", []) for name, draft in drafts.items()}


@contextmanager
def _undone_on_error(drafts: dict[str, _Draft]) -> Generator[None]:
    try:
        yield
    except BaseException:
        for draft in drafts.values():
            with suppress(OSError):  # What stopped one task's write must not keep the others.
                folders.discard(draft.task.folder, RECORD_FILE)
        raise
