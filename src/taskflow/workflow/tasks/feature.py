"""The points at which an optional feature plugs into the core.

Every built-in feature is plugged in whether or not its toolset is on, so that what it has stored is still honoured.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from taskflow.model.record import Record
from taskflow.model.status import Status
from taskflow.model.steps import Notice, Step
from taskflow.store.workspace import StoreLayout, Workspace

if TYPE_CHECKING:
    from taskflow.workflow.tasks.conversations import Conversation
    from taskflow.workflow.tasks.task import Task


class Section(NamedTuple):
    """A part of a task's overview."""

    heading: str
    text: str
    rest: Notice | Step
    """Where to find what is left out, if it has to be shortened."""
    shorten: Callable[[int], str] | None = None
    """Gives the text within about that many bytes. By default its end is cut off."""


class Searchable(NamedTuple):
    """Something besides tasks that a search can find."""

    id: str
    kind: str
    title: str
    text: str


class Feature(StoreLayout):
    """Override what applies. Hooks load every feature, so a method imports what is slow to import itself."""

    def __init__(self, workspace: Workspace, is_on: Callable[[str], bool]) -> None:
        self.workspace = workspace
        self.is_on = is_on

    def default_toolsets(self, environment: Mapping[str, str]) -> Iterable[str]:
        """The toolsets to serve when the user has chosen none."""
        return ()

    # Rules

    def needs_checklist(self, task: "Task") -> bool:
        """Whether this task may not be completed as small work."""
        return False

    def amend_record(self, record: Record, *, closing: bool) -> Record:
        """Keep the feature's own keys of TASK.json in step, when a task closes or its fields change."""
        return record

    def open_paths(self) -> Iterable[str]:
        """Patterns of files that the edit gate leaves open."""
        return ()

    def has_work_for(self, conversation: "Conversation") -> bool:
        """Whether the conversation has taken work from this feature, and so may edit without a task."""
        return False

    def awaits_answer(self, task: "Task") -> bool:
        """Whether the person has yet to answer a question about this task."""
        return False

    # Reading

    def sections(self, task: "Task") -> Iterable[Section]:
        return ()

    def searchable(self) -> Iterable[Searchable]:
        return ()

    def problems(self) -> Iterable[str]:
        """What is wrong with the feature's files."""
        return ()

    def secrets(self) -> Mapping[str, str]:
        """Values that must not appear in a reply, by name."""
        return {}

    # Events. The tracked files have changed already, so these must not raise.

    def on_created(self, tasks: Sequence["Task"]) -> None: ...

    def on_status_changed(self, task: "Task", was: Status) -> Iterable[Notice]:
        """Returns warnings for the caller."""
        return ()

    def on_unblocked(self, task_ids: Sequence[str], reason: str) -> None:
        """These tasks have no open dependency any more."""

    def on_moved(self, old_id: str, new_id: str) -> None:
        """Into the archive, or out of it."""

    def on_approval_needed(self, task: "Task") -> None: ...

    def on_plan_reviewed(self, task: "Task") -> None: ...

    def on_check_failed(self, task_id: str | None, headline: str) -> None: ...


def features_of(workspace: Workspace) -> list[Feature]:
    return [feature for feature in workspace.features if isinstance(feature, Feature)]
