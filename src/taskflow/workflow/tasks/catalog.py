"""All tasks, in brief."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from taskflow.model.documents import RECORD_FILE, Document
from taskflow.model.errors import BrokenFile
from taskflow.model.phases import Phase
from taskflow.model.proof import proof_flags
from taskflow.model.status import Priority, Status
from taskflow.model.steps import Notice
from taskflow.store.cache import FolderCache
from taskflow.store.folders import TaskFolder
from taskflow.store.workspace import Workspace
from taskflow.text import caseless_key, count, one_line
from taskflow.workflow.tasks.task import Task

_DAY_SECONDS = 24 * 3600
_URGENCY = {priority: -rank for rank, priority in enumerate(Priority)}


class Details(NamedTuple):
    title: str
    phase: Phase
    done: int
    total: int
    stale: bool
    broken: bool
    unapproved: bool
    changes_requested: bool
    flagged: tuple[str, ...]
    proof: tuple[str, ...]


@dataclass(frozen=True)
class Summary:
    """What ordering and filtering need. The documents are read only for the tasks that are shown."""

    id: str
    status: Status
    priority: Priority
    project_id: str | None
    project_key: str
    tags: tuple[str, ...]
    dependencies: tuple[str, ...]
    due_date: str | None
    changed_at: float
    folder: TaskFolder = field(compare=False)

    @cached_property
    def details(self) -> Details:
        task = Task(self.folder)
        return Details(
            title=one_line(task.title),
            phase=task.phase,
            done=task.done_count,
            total=len(task.items),
            stale=bool(task.stale),
            broken=bool(task.problems),
            unapproved=task.has(Document.PLAN) and not task.is_approved and RECORD_FILE not in task.problems,
            changes_requested=task.open_request is not None,
            flagged=tuple(f"{document} flagged" for document in task.flags),
            proof=proof_flags(task.proof) if task.proof else (),
        )


@dataclass(frozen=True)
class Filters:
    status: Status | None = None
    phase: Phase | None = None
    project_id: str | None = None
    priority: Priority | None = None
    tag: str | None = None
    ready: bool | None = None


class Catalog:
    """The tasks as they are now: open ones first, by priority, then the most recently changed."""

    def __init__(self, workspace: Workspace, *, archived: bool = False) -> None:
        cache = FolderCache[Summary]() if archived else workspace.shared(FolderCache[Summary])
        self.tasks = cache.refresh(workspace, summarize, archived=archived)
        self.tasks.sort(key=_urgency)
        self.workspace = workspace
        self._open = {task.id for task in self.tasks if not task.status.is_closed}
        self.out_of_date: set[str] = set()
        """The ids whose verdict is. Finding that out takes git, so a face asks for it, of the tasks that it shows."""
        self.warning: Notice | None = None
        try:
            self._needs_approval = workspace.config().gates.approval
        except BrokenFile as error:
            self._needs_approval, self.warning = False, Notice(str(error), error.step)

    def select(self, wanted: Filters) -> list[Summary]:
        tag = caseless_key(wanted.tag).strip() if wanted.tag else None
        project = caseless_key(wanted.project_id) if wanted.project_id else None
        return [
            task
            for task in self.tasks
            if wanted.status in (None, task.status)
            and (wanted.phase is None or wanted.phase is task.details.phase)
            and (project is None or project == task.project_key)
            and wanted.priority in (None, task.priority)
            and (tag is None or tag in map(caseless_key, task.tags))
            and (wanted.ready is None or wanted.ready == self.is_ready(task))
        ]

    def waits_for(self, task: Summary) -> list[str]:
        return [other for other in dict.fromkeys(task.dependencies) if other in self._open]

    def dependents(self, task_id: str) -> list[Summary]:
        return self._dependents.get(task_id, [])

    def unblocked_by(self, task_id: str) -> list[str]:
        """The open tasks that depend on this one, and on no other open one."""
        open_ones = (task for task in self.dependents(task_id) if task.id in self._open and task.id != task_id)
        return sorted(task.id for task in open_ones if set(self.waits_for(task)) <= {task_id})

    def forget(self, task_id: str) -> None:
        """Count a task as gone, without looking at all of them again."""
        self._open.discard(task_id)

    def is_ready(self, task: Summary) -> bool:
        """Whether it can be taken up, by the rules for a claim that need none of its documents."""
        return not (task.status.is_closed or task.status.is_halted or self.waits_for(task))

    def needs_approval(self, task: Summary) -> bool:
        is_gated = self._needs_approval and task.id in self._open
        return is_gated and task.details.unapproved and not task.details.changes_requested

    def flags(self, task: Summary) -> list[str]:
        is_open, details = task.id in self._open, task.details
        raised = {
            "out of date": task.id in self.out_of_date,
            "broken": details.broken,
            "stale": details.stale,
            "changes requested": is_open and details.changes_requested,
            "needs approval": self.needs_approval(task),
            task.status.value: task.status not in (Status.NOT_STARTED, Status.IN_PROGRESS, Status.DONE),
            "waits for dependency": is_open and bool(self.waits_for(task)),
            f"{task.priority} priority": task.priority is not Priority.MEDIUM,
        }
        idle_days = int((time.time() - task.changed_at) // _DAY_SECONDS)
        raised[f"idle {count(idle_days, 'day')}"] = is_open and idle_days > 0
        return [*details.proof, *details.flagged, *(flag for flag, applies in raised.items() if applies)]

    def line(self, task: Summary) -> str:
        details = task.details
        progress = f"{details.phase} {details.done}/{details.total}" if details.total else details.phase
        return " | ".join(filter(None, [task.id, details.title, progress, ", ".join(self.flags(task))]))

    @cached_property
    def _dependents(self) -> dict[str, list[Summary]]:
        found: dict[str, list[Summary]] = {}
        for task in self.tasks:
            for dependency in set(task.dependencies):
                found.setdefault(dependency, []).append(task)
        return found


def summarize(folder: TaskFolder, changed_at: float) -> Summary:
    task = Task(folder)
    return Summary(
        id=task.id,
        status=task.status,
        priority=task.priority,
        project_id=task.record.get("project_id"),
        project_key=task.project_key,
        tags=tuple(task.record.get("tags", ())),
        dependencies=tuple(task.record.get("dependencies", ())),
        due_date=task.record.get("due_date"),
        changed_at=changed_at,
        folder=folder,
    )


def _urgency(task: Summary) -> tuple[bool, int, float, str]:
    closed = task.status.is_closed
    return closed, 0 if closed else _URGENCY[task.priority], -task.changed_at, task.id
