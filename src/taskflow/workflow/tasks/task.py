"""A task as its files describe it at one moment."""

from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

from taskflow.model import checklist, ids, item_details, record
from taskflow.model.checklist import Item, ItemStatus
from taskflow.model.config import Config
from taskflow.model.documents import RECORD_FILE, Document
from taskflow.model.errors import BrokenFile, NewerFormat, NotFound, Refused, explain, parsing
from taskflow.model.phases import PHASE_OF_DOCUMENT, Phase
from taskflow.model.proof import Proof
from taskflow.model.record import ChangeRequest, Proposal, Record
from taskflow.model.status import Priority, Status
from taskflow.model.steps import Action, Notice, Step, for_person
from taskflow.store import files, folders, history, leases, task_events
from taskflow.store.folders import TaskFolder
from taskflow.store.leases import Lease
from taskflow.store.workspace import Workspace
from taskflow.text import caseless_key, closest_matches, fingerprint, markdown, quote_list

T = TypeVar("T")

LEASES_FILE = "claims.json"
_FROM_ITEMS_AND_RECORD = ("details", "item_tests", "added_items")


class Task:
    """Each file is read at most once. A broken one reads as empty and shows in `problems`; `require_*` raises it."""

    def __init__(self, folder: TaskFolder, earlier: "Task | None" = None) -> None:
        """What was worked out for an `earlier` view of the task is used again, where the text is the same."""
        self.folder = folder
        self.id = folder.id
        self.workspace = folder.workspace
        self._texts: dict[str, str | None] = {}
        self._damage: dict[str, BrokenFile | OSError] = {}
        self._memo: dict[tuple[str, str | None], Any] = earlier._memo if earlier else {}
        self.warnings: list[Notice] = []
        """What went wrong on the side while this view was changed. They belong in the result."""

    @cached_property
    def config(self) -> Config:
        return self.workspace.config()

    def has(self, document: Document) -> bool:
        return document.file in self.folder.present

    def text(self, document: Document) -> str | None:
        return self.file_text(document.file)

    def file_text(self, file: str) -> str | None:
        if file not in self._texts:
            self._texts[file] = self._tolerate(file, lambda: self.folder.read(file))
        return self._texts[file]

    @cached_property
    def items(self) -> list[Item]:
        return self._parsed(Document.CHECKLIST.file, checklist.parse) or []

    @cached_property
    def record(self) -> Record:
        return self._parsed(RECORD_FILE, record.parse) or {}

    @cached_property
    def leases(self) -> dict[str, Lease]:
        """By label. A lease counts only while its item is in progress."""
        started = {item["label"] for item in self.items if item["status"] is ItemStatus.IN_PROGRESS}
        stored: dict[str, Lease] = {}
        if started:
            with suppress(BrokenFile):  # A broken config, or a link in `.local`, stops every change anyway.
                stored = leases.load(self.folder.local(LEASES_FILE), self.config.claims.minutes)
        return {label: lease for label, lease in stored.items() if label in started}

    @property
    def problems(self) -> dict[str, Notice]:
        """What is wrong with each broken file."""
        _ = self.items, self.record, self.text(Document.INVESTIGATION), self.text(Document.PLAN)
        return {file: Notice(explain(error), self._repair(file)) for file, error in self._damage.items()}

    @property
    def title(self) -> str:
        return self.record.get("title") or markdown.title(self.text(Document.INVESTIGATION) or "")

    @property
    def priority(self) -> Priority:
        return self.record.get("priority", Priority.MEDIUM)

    @property
    def project_key(self) -> str:
        """For comparing: a person may have typed the id in another case."""
        return caseless_key(self.record.get("project_id", ""))

    @property
    def has_documents(self) -> bool:
        return any(map(self.has, Document))

    @property
    def has_started_items(self) -> bool:
        """Whether an item is in progress or done."""
        return any(item["status"] is not ItemStatus.PENDING for item in self.items)

    @property
    def done_count(self) -> int:
        return sum(item["status"] is ItemStatus.DONE for item in self.items)

    @property
    def status(self) -> Status:
        stored = self.record.get("status", Status.NOT_STARTED)
        if (stored is Status.NOT_STARTED and self.has_documents) or self.is_reopened:
            return Status.IN_PROGRESS
        return stored

    @property
    def is_reopened(self) -> bool:
        """Stored as done, but the files say otherwise."""
        if self.record.get("status") is not Status.DONE:
            return False
        # Completion clears `added_items`, so any that is there came with a merge, and the gate never saw it.
        return self.has_open_work(self.items) or bool(self.added_items) or Document.CHECKLIST.file in self._damage

    @property
    def phase(self) -> Phase:
        if self.status is Status.DONE:
            return Phase.DONE
        for document, phase in PHASE_OF_DOCUMENT.items():
            if not (self.items if document is Document.CHECKLIST else self.has(document)):
                return phase
        return Phase.IMPLEMENT if self.done_count < len(self.items) else Phase.REVIEW

    @property
    def stale(self) -> list[Document]:
        """The documents whose upstream text has changed since they were written or confirmed."""
        return [] if self.status.is_closed else [document for document in Document if self.is_outdated(document)]

    @cached_property
    def added_items(self) -> dict[str, str]:
        """By label, the fingerprint of the plan that each item was added under, if that was after the first list."""
        stored = self.record.get("added_items")
        labels = (item["label"] for item in self.items)
        return {label: plan for label in labels if (plan := stored.get(fingerprint(label)))} if stored else {}

    @property
    def stale_items(self) -> list[str]:
        """The labels of the items that were written against another plan, as on a branch that has since been merged."""
        added = self.added_items
        plan = self.text(Document.PLAN) if added else None
        current = None if plan is None else fingerprint(plan)
        return [label for label in added if current and added[label] != current]

    @property
    def is_approved(self) -> bool:
        """An approval doesn't reach past the task's completion, to work that reopens it."""
        approval = self.record.get("approval")
        if approval is None or "change_request" in self.record or self.is_reopened:
            return False
        return self.is_current_plan(approval["plan"])

    @cached_property
    def details(self) -> item_details.Details:
        return item_details.respelled(self.items, self.record.get("item_details", {}))

    @cached_property
    def item_tests(self) -> dict[str, list[str]]:
        stored = self.record.get("item_tests", {})
        return {item["label"]: stored[item["label"]] for item in self.items if item["label"] in stored}

    @property
    def waiting_items(self) -> dict[str, list[str]]:
        return item_details.waiting(self.items, self.details, self.record.get("definition_of_done", []))

    @property
    def free_items(self) -> list[str]:
        """The labels of the items that could be claimed now, and so worked on in parallel."""
        taken = {*self.waiting_items, *checklist.clashing_labels(self.items), *filter(self.is_held, self.leases)}
        return [label for label in checklist.unfinished(self.items) if label not in taken]

    @property
    def flags(self) -> dict[Document, str]:
        """Why each document was marked as wrong, until its text changes."""
        stored = {} if self.status.is_closed else self.record.get("flags", {})
        current = (
            each for each in Document if each in stored and stored[each]["text"] == fingerprint(self.text(each) or "")
        )
        return {document: stored[document]["reason"] for document in current}

    @property
    def proposal(self) -> Proposal | None:
        proposal = self.record.get("proposal")
        return proposal if proposal and self.is_current_plan(proposal["plan"]) else None

    @property
    def proof(self) -> Proof | None:
        return self.record.get("closed", {}).get("proof") if self.status is Status.DONE else None

    @property
    def closed_at(self) -> str:
        return self.record.get("closed", {}).get("at", "")

    @property
    def open_request(self) -> ChangeRequest | None:
        """A reviewer's request for changes, until the plan or its proposed steps change."""
        request = self.record.get("change_request")
        is_open = request and self.is_current_plan(request["plan"]) and not request.get("steps_revised")
        return request if is_open else None

    def has_open_work(self, items: list[Item]) -> bool:
        """Other than what a forced completion set aside."""
        closure = self.record.get("closed")
        return bool(set(checklist.unfinished(items)) - set(closure.get("unfinished_items", []) if closure else []))

    def is_held(self, label: str) -> bool:
        return label in self.leases and self.leases[label].is_live

    def is_current_plan(self, plan_fingerprint: str) -> bool:
        plan = self.text(Document.PLAN)
        return plan is not None and fingerprint(plan) == plan_fingerprint

    def written_against(self, document: Document) -> str | None:
        """The fingerprint of the upstream text that `document` was written against."""
        return self.record.get(f"{document}_written_against")

    def is_outdated(self, document: Document) -> bool:
        """Stale, if the task is open."""
        if not (document.upstream and self.has(document)) or (upstream := self.text(document.upstream)) is None:
            return False
        if (baseline := self.written_against(document)) and fingerprint(upstream) != baseline:
            return True
        return document is Document.CHECKLIST and bool(self.stale_items)

    def memoized(self, question: str, text: str | None, answer: Callable[[], T]) -> T:
        if (question, text) not in self._memo:
            self._memo[question, text] = answer()
        return self._memo[question, text]

    def with_record(self, proposed: Record) -> "Task":
        """The task as it would be, for asking a gate beforehand."""
        other = Task(self.folder, self)
        other.record = proposed
        return other

    def require_existing(self) -> "Task":
        if not self.folder.exists:
            hint, step = self.in_archive() or Notice(self._similar_ids())
            step = step if hint else Step(Action.LIST_TASKS)
            raise NotFound(f"Task '{self.id}' not found. {hint}".strip(), step=step)
        return self

    def require_text(self, document: Document) -> str:
        text = self.text(document)
        self.require_valid(document.file)
        if text is None:
            hint, step = self.in_archive() or Notice(self._similar_ids(), Step(Action.WRITE_MISSING, self.id, document))
            raise NotFound(f"{document.file} not found for task '{self.id}'. {hint}".strip(), step=step)
        return text

    def require_items(self) -> list[Item]:
        items = self.items
        self.require_text(Document.CHECKLIST)
        return items

    def require_record(self) -> Record:
        stored = self.record
        self.require_valid(RECORD_FILE)
        return stored

    def require_valid(self, file: str) -> None:
        """For a file that has been read."""
        if file in self._damage:
            raise BrokenFile(explain(self._damage[file]), step=self._repair(file))

    def in_archive(self) -> Notice | None:
        """A hint, if the task isn't here because it was archived."""
        if self.folder.exists or ids.is_archived(self.id):
            return None
        archived = folders.locate(self.workspace, f"{ids.ARCHIVE}/{self.id}")
        hint = Notice(f"It is archived: read it as '{archived.id}'.", Step(Action.UNARCHIVE, self.id))
        return hint if archived.exists else None

    def save_document(self, document: Document, text: str) -> None:
        """Write a document, with no gate. Like the other `save_*` methods, for use within `editing`."""
        history.replace(self.folder, document.file, files.encode(text, document.file))
        self._texts[document.file] = text
        self._damage.pop(document.file, None)
        if document is Document.CHECKLIST:
            self._forget("items", *_FROM_ITEMS_AND_RECORD)

    def save_record(self, changed: Record) -> None:
        if changed != self.require_record():
            text = record.render(changed)
            stored = record.parse(text, RECORD_FILE)
            if (description := self.record.get("description", "")) not in stored.get("description", ""):
                history.keep_description(self.folder, description)
            history.replace(self.folder, RECORD_FILE, files.encode(text, RECORD_FILE))
            for field in ("title", "status", *record.TaskFields.__annotations__):
                task_events.note_changed(self.id, field, self.record.get(field), stored.get(field))
            self.record = stored
            self._forget(*_FROM_ITEMS_AND_RECORD)

    def save_leases(self, changed: dict[str, Lease]) -> None:
        if changed != self.leases:
            leases.save(self.folder.local(LEASES_FILE), changed)
            self.leases = changed

    def _forget(self, *cached: str) -> None:
        for name in cached:
            vars(self).pop(name, None)

    def _repair(self, file: str) -> Step:
        if isinstance(self._damage[file], NewerFormat):
            return for_person("upgrade, and leave the file as it is")
        if file == Document.CHECKLIST.file:
            return Step(Action.REPAIR_CHECKLIST, self.id, Document.CHECKLIST)
        document = next((document for document in Document if document.file == file), None)
        return Step(Action.REPAIR_RECORD if file == RECORD_FILE else Action.REPAIR_FILE, self.id, document)

    def _parsed(self, file: str, parse: Callable[[str, str], T]) -> T | None:
        text = self.file_text(file)
        if text is None:
            return None
        return self._tolerate(
            file, lambda: self.memoized(file, text, lambda: parse(text, self.folder.display_path(file)))
        )

    def _tolerate(self, file: str, read: Callable[[], T]) -> T | None:
        try:
            with parsing(self.folder.display_path(file)):
                return read()
        except (BrokenFile, OSError) as error:
            self._damage[file] = error
            return None

    def _similar_ids(self) -> str:
        if self.folder.exists or ids.is_archived(self.id):
            return ""
        near = closest_matches(self.id, (folder.id for folder in folders.scan(self.workspace)))
        return f"Similar ids: {quote_list(near)}." if near else ""


def load(workspace: Workspace, task_id: str) -> Task:
    return Task(folders.locate(workspace, task_id))


@contextmanager
def editing(
    workspace: Workspace, task_id: str, prepare: Callable[[Task], object] = Task.require_existing
) -> Generator[Task]:
    """The task, read under the lock, so that what is saved in this block builds on the latest state.

    First `prepare` gets the task with no lock held. It should ask what the block will ask, so that slow answers
    (parsing, scanning, git) are remembered, and a refusal comes early.
    """
    earlier = _editable(load(workspace, task_id))
    prepare(earlier)
    with workspace.lock():
        yield _editable(Task(folders.locate(workspace, task_id), earlier))


def _editable(task: Task) -> Task:
    if ids.is_archived(task.id) and task.folder.exists:
        raise Refused(f"'{task.id}' is archived.", step=Step(Action.UNARCHIVE, task.id))
    task.require_record()
    _ = task.config  # A broken config stops the change now, not half way through.
    return task
