"""Task folders: from an id to its files, and finding them all."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from taskflow.model import ids
from taskflow.model.documents import TASK_FILES
from taskflow.model.errors import InvalidInput, Refused
from taskflow.store import files, task_events
from taskflow.store.workspace import LOCAL, Workspace, display_path
from taskflow.text import caseless_key, fingerprint, normalize_name


class TaskFolder:
    """Where one task's files are, or would be."""

    def __init__(
        self, workspace: Workspace, path: str, present: frozenset[str], attachments: tuple[str, ...] | None = None
    ) -> None:
        self.workspace = workspace
        self.path = path  # Text, because pathlib would triple the time of a scan of all tasks.
        self.present = present
        self._attachments = attachments
        relative = path[len(str(workspace.store)) + 1 :]
        self.id = normalize_name(relative.replace(os.sep, "/"))

    @property
    def exists(self) -> bool:
        return bool(self.present)

    @property
    def attachments(self) -> tuple[str, ...]:
        """The names of its other Markdown files, such as DESIGN.md."""
        if self._attachments is None:
            scanned, _ = scan_folder(self.workspace, self.path)
            self._attachments = scanned.attachments if scanned else ()
        return self._attachments

    @property
    def parts(self) -> tuple[str, ...]:
        return Path(self.path).relative_to(self.workspace.store).parts

    @property
    def name_problem(self) -> str | None:
        """A folder that was made by hand may have a name that no id can reach."""
        try:
            ids.parse_id(self.id)
        except InvalidInput as error:
            return str(error)
        return None

    def display_path(self, file: str) -> str:
        return display_path(self.id, file)

    def file(self, name: str) -> str:
        path = f"{self.path}{os.sep}{name}"
        if not os.path.islink(path):
            return path
        return str(self.workspace.path(*self.parts, name))

    def read(self, name: str) -> str | None:
        is_there = name in (self.present if name in TASK_FILES else self.attachments)
        return files.read_text(self.file(name), self.display_path(name)) if is_there else None

    def write(self, name: str, content: bytes) -> None:
        self.workspace.replace(Path(self.file(name)), content)
        if not self.present:
            task_events.note_created(self.id)
        self.present |= {name}

    def local(self, *parts: str) -> Path:
        """A path for what only this machine knows of the task. Hashed, so that nested ids can't overlap."""
        return self.workspace.path(LOCAL, "tasks", fingerprint(self.id), *parts)

    @property
    def unchecked_local_path(self) -> str:
        """Only for asking whether something is there: unlike `local`, it doesn't look for links."""
        return os.path.join(self.workspace.store, LOCAL, "tasks", fingerprint(self.id))

    def changed_at(self) -> float:
        times = [0.0]
        for name in self.present:
            with suppress(OSError):
                times.append(os.stat(f"{self.path}{os.sep}{name}").st_mtime)
        return max(times)


def locate(workspace: Workspace, task_id: str) -> TaskFolder:
    names: list[str] = []
    for segment in ids.parse_id(task_id):
        names.append(_name_on_disk(workspace.path(*names), segment))
    path = str(workspace.path(*names))
    present = [name for name in TASK_FILES if _is_task_file(path, name)]
    return TaskFolder(workspace, path, frozenset(present if _is_task(workspace, path, present) else ()))


def check_new(folder: TaskFolder, spellings: dict[Path, dict[str, str]] | None = None) -> None:
    """Refuse a name for a new task that would cause trouble here or in a teammate's checkout.

    Pass the same `spellings` for all tasks of a batch: it holds each folder's names, the batch's own included.
    """
    ids.check_new_id(folder.id, [feature.folder for feature in folder.workspace.features if feature.folder])
    spellings = {} if spellings is None else spellings
    parent = folder.workspace.store
    for segment in Path(folder.path).relative_to(parent).parts:
        if not os.path.lexists(parent / segment):
            if parent not in spellings:
                spellings[parent] = {caseless_key(name): name for name in files.names_in(parent)}
            if (twin := spellings[parent].setdefault(caseless_key(segment), segment)) != segment:
                raise _twin(segment, twin)
        elif not (parent / segment).is_dir():
            raise InvalidInput(f"Invalid task id '{folder.id}': '{segment}' is a file in the store. Use another name.")
        parent /= segment


def scan(workspace: Workspace, *, archived: bool = False) -> Iterator[TaskFolder]:
    """Every live task, or every archived one, that an id can reach."""
    return (task for task in scan_below(workspace, top(workspace, archived=archived)) if not task.name_problem)


def scan_below(workspace: Workspace, path: str) -> Iterator[TaskFolder]:
    waiting = [path]
    while waiting:
        task, subfolders = scan_folder(workspace, waiting.pop())
        waiting += subfolders
        if task:
            yield task


def top(workspace: Workspace, *, archived: bool) -> str:
    return str(workspace.path(ids.ARCHIVE) if archived else workspace.path())


def scan_folder(workspace: Workspace, path: str) -> tuple[TaskFolder | None, list[str]]:
    """The task in a folder, if it holds one, and the folders below that may hold more. Links are not followed."""
    store = str(workspace.store)
    archive = f"{store}{os.sep}{ids.ARCHIVE}"
    present: list[str] = []
    attachments: list[str] = []
    subfolders: list[str] = []
    with suppress(OSError), os.scandir(path) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.startswith(".") and entry.path != archive:
                    subfolders.append(entry.path)
            elif entry.name in TASK_FILES:
                present.append(entry.name)
            elif entry.name.lower().endswith((".md", ".markdown")) and not entry.name.startswith("."):
                attachments.append(entry.name)
    is_task = path not in (store, archive) and _is_task(workspace, path, present)
    return TaskFolder(workspace, path, frozenset(present), tuple(sorted(attachments))) if is_task else None, subfolders


def move(source: TaskFolder, target: TaskFolder) -> None:
    """Move a task with its attachments and history, but not the tasks that are nested in it."""
    nested = [Path(other.path) for other in scan_below(source.workspace, source.path)]
    holding_tasks = {folder for path in nested for folder in (path, *path.parents)}
    own = [entry for entry in Path(source.path).iterdir() if entry not in holding_tasks]
    if taken := [entry.name for entry in own if os.path.lexists(Path(target.path, entry.name))]:
        raise Refused(f"{target.display_path(taken[0])} is in the way. Move it, then try again.")
    if not os.path.lexists(target.path) and len(own) == len(files.names_in(source.path)):
        files.move(Path(source.path), Path(target.path))
    else:
        for entry in own:
            files.move(entry, Path(target.path, entry.name))
    if source.local().exists() and not target.local().exists():
        files.move(source.local(), target.local())
    task_events.note_moved(source.id, target.id)
    _prune(source)


def discard(folder: TaskFolder, file: str) -> None:
    """Take back a file that was just created, and the folders that were made for it."""
    files.remove(Path(folder.path, file))
    _prune(folder)


def _prune(folder: TaskFolder) -> None:
    for path in (Path(folder.path), *Path(folder.path).parents):
        if path == folder.workspace.store:
            break
        with suppress(OSError):
            path.rmdir()


def _is_task(workspace: Workspace, path: str, present: list[str]) -> bool:
    """Among templates or a feature's files, Markdown makes no task, whatever its name. 0.1.0 allowed tasks there."""
    if any(name.endswith(".json") for name in present):
        return True
    name = path[len(str(workspace.store)) + 1 :].replace(os.sep, "/")
    if not present or name.partition("/")[0] == ids.TEMPLATES:
        return False
    return not any(name in feature.data_folders for feature in workspace.features)


def _is_task_file(folder: str, name: str) -> bool:
    path = os.path.join(folder, name)
    return os.path.islink(path) or (os.path.exists(path) and not os.path.isdir(path))


def _name_on_disk(parent: Path, segment: str) -> str:
    """How `segment` is spelt in `parent`. The folder is listed only when two lookups can't tell."""
    exists = os.path.lexists(parent / segment)
    case_may_differ = exists and segment != segment.swapcase() and os.path.lexists(parent / segment.swapcase())
    form_may_differ = not exists and not segment.isascii()
    if case_may_differ or form_may_differ:
        names = files.names_in(parent)
        for name in names:
            if normalize_name(name) == segment:
                return name
        if case_may_differ and (
            twin := next((name for name in names if caseless_key(name) == caseless_key(segment)), None)
        ):
            raise _twin(segment, twin)
    return segment


def _twin(segment: str, twin: str) -> InvalidInput:
    return InvalidInput(f"'{segment}' differs only by letter case from '{twin}', which exists. Use that spelling.")
