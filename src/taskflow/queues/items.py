"""Adding, handing out, completing and promoting queue items."""

import json
import time
from collections.abc import Generator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import NamedTuple, TypedDict

from taskflow.host.progress import Progress
from taskflow.model import limits
from taskflow.model.errors import InvalidInput, NotFound, TaskflowError
from taskflow.model.shapes import View
from taskflow.model.steps import Notice, Result, for_agent
from taskflow.queues import checkboxes, folder
from taskflow.queues.checkboxes import Entry
from taskflow.queues.contents import Contents, ItemFile, first_line, single_spaced
from taskflow.queues.folder import Queue, QueueFile, settings
from taskflow.store import files
from taskflow.store.leases import Lease
from taskflow.store.repository import Repository
from taskflow.store.workspace import Workspace
from taskflow.text import closest_matches, count, normalize_text, one_line, printable, quote_list
from taskflow.tracker import creation
from taskflow.workflow.changes import work_trees
from taskflow.workflow.proving import checks

_ATTEMPT = "complete the item"
_COMPLETED_PREFIX = "  - Completed "
# Parsing this many takes at most a tenth of a second.
_CHARACTERS_TO_PARSE_UNDER_LOCK = 100_000


class _Journal(TypedDict):
    """A move that has begun, and how many items of its title each file had before."""

    title: str
    text: str
    queued: int
    archived: int


class _Snapshot(NamedTuple):
    contents: Contents
    parsed: dict[QueueFile, ItemFile]
    recovered: str | None
    """The text of an item whose interrupted move had to be finished first."""

    @property
    def archive(self) -> ItemFile:
        """Only for a lock that was taken `with_archive`."""
        return self.parsed[QueueFile.COMPLETE]


def add(workspace: Workspace, category: str, text: str) -> View:
    limits.require_within(len(text), limits.NOTES_CHARACTERS, "The item")
    if not text.strip():
        raise InvalidInput("The item is empty. Say what is to be done.")
    title, *details = checkboxes.strip_checkbox(normalize_text(text)).split("\n")
    with _locked(workspace, category, may_be_new=True) as (contents, _, _):
        queue, lines = contents.queue, [f"- [ ] {title}", *(f"  {line}".rstrip() for line in details)]
        queue.write(QueueFile.TASKS, contents.file.appended(lines))
        return {
            "category": queue.category,
            "text": title,
            "file": queue.display_path(QueueFile.TASKS),
            "open": len(contents.open) + 1,
        }


def take_next(workspace: Workspace, category: str) -> View:
    minutes = workspace.config().claims.minutes
    with _locked(workspace, category) as (contents, _, _):
        view: View = {"category": contents.queue.category, "text": None, "open": len(contents.open)}
        entry = next((entry for entry in contents.open if not contents.is_held(entry)), None)
        if entry is None:
            held = contents.open and f"Other agents hold the {count(len(contents.open), 'open item')}."
            reasons = filter(None, [held, contents.file.describe_skipped(), folder.ednl_warning(workspace)])
            return view | {"reason": " ".join(map(str, reasons)) or "The queue is empty."}
        if entry in contents.leases:
            view["warning"] = "It was handed out before, and that lease ran out. Check what has been done."
        contents.leases[entry] = Lease.starting_now("", minutes)
        contents.save_leases()
        return view | {"text": entry.text, "lease_minutes": minutes}


def complete(workspace: Workspace, category: str, text: str, notes: str | None, progress: Progress) -> View:
    limits.require_within(len(text), limits.FILE_BYTES, "The item")
    limits.require_within(len(notes or ""), limits.NOTES_CHARACTERS, "The notes text")
    should_commit = settings(workspace).commit
    text = checkboxes.strip_checkbox(normalize_text(text))
    passed: list[str] = []
    may_move = True
    recovered = None
    if settings(workspace).checks:
        # A retry or a mistyped item needn't wait for the checks.
        with _locked(workspace, category, with_archive=True) as snapshot:
            recovered = snapshot.recovered
            may_move = not _is_retry(snapshot, text) and snapshot.contents.find(text) is not None
        if may_move:
            passed = _run_checks(workspace, progress)
    with _locked(workspace, category, with_archive=True) as snapshot:
        contents, queue = snapshot.contents, snapshot.contents.queue
        view: View = {"category": queue.category, "archived_in": queue.display_path(QueueFile.COMPLETE)}
        is_retry = _is_retry(snapshot._replace(recovered=snapshot.recovered or recovered), text)
        entry = contents.find(text) if may_move and not is_retry else None
        if entry:
            _move_to_archive(snapshot, entry, notes)
    if entry:
        view |= {"text": entry.title, "open": len(contents.open) - entry.is_open}
        view |= {"checks_passed": passed} if passed else {}
    elif is_retry or snapshot.archive.with_similar_title(text):
        view |= {"text": first_line(text), "open": len(contents.open), "already_completed": True}
        if any(other.is_open for other in contents.file.with_similar_title(text)):
            view["reason"] = "Another open item begins the same. If you mean that one, give its whole text."
    else:
        raise _not_found(contents, text)
    return view | (_commit(queue, view["text"]) if should_commit else {})


def promote(workspace: Workspace, category: str, text: str | None, task_id: str | None) -> Result:
    """Turn an item, by default the first, into a task. The task comes first, so a crash loses nothing."""
    should_commit = settings(workspace).commit
    with _locked(workspace, category, with_archive=True) as snapshot:
        contents, promoted = snapshot.contents, ""
        entry = contents.find(checkboxes.strip_checkbox(text)) if text else next(iter(contents.open), None)
        if entry:
            title = one_line(entry.title, 200)
            new = creation.NewTask(
                title=title, task_id=task_id or "", description="" if entry.text == title else entry.text
            )
            (task,) = creation.create(workspace, [new], Progress())
            promoted = f"Promoted to task '{task.id}'"
            _move_to_archive(snapshot, entry, f"{promoted}.")
    if entry is None:
        reason = contents.file.describe_skipped() or folder.ednl_warning(workspace)
        raise _not_found(contents, text) if text else NotFound(reason or f"'{category}' has no open item.")
    outcome = _commit(contents.queue, entry.title) if should_commit else {}
    return Result(promoted, warnings=[Notice(outcome["warning"])] if "warning" in outcome else [])


def _not_found(contents: Contents, text: str) -> NotFound:
    """Slow on a long queue: release the lock first."""
    title = first_line(text)
    near = closest_matches(title, (entry.title for entry in contents.open))
    missing = f"Queue item not found in {contents.file.name}: {quote_list([title])}."
    if skipped := contents.file.describe_skipped():
        missing += f" {skipped}"
    if near:
        return NotFound(f"{missing} Closest: {quote_list(near)}.")
    return NotFound(missing, step=for_agent("Give its text as next_queue_item returned it."))


@contextmanager
def _locked(
    workspace: Workspace, category: str, *, may_be_new: bool = False, with_archive: bool = False
) -> Generator[_Snapshot]:
    """Parses before it takes the lock, and starts again if a long file has changed in between."""
    recovered, deadline = None, time.monotonic() + limits.LOCK_SECONDS
    parsed: dict[QueueFile, ItemFile] = {}

    def refresh(queue: Queue, *, holds_lock: bool) -> bool:
        needs_archive = with_archive or queue.journal.exists()
        for file in (QueueFile.TASKS, QueueFile.COMPLETE) if needs_archive else (QueueFile.TASKS,):
            text = queue.read(file)
            if file not in parsed or parsed[file].text != text:
                # Past the deadline, make the others wait, so that busy writers can't starve this one.
                if holds_lock and len(text) > _CHARACTERS_TO_PARSE_UNDER_LOCK and time.monotonic() < deadline:
                    return False
                parsed[file] = ItemFile(queue, file)
        return True

    while True:
        refresh(folder.find(workspace, category, may_be_new=may_be_new), holds_lock=False)
        with workspace.lock("queues", lambda: workspace.root / folder.location(workspace)):
            queue = folder.find(workspace, category, may_be_new=may_be_new)
            if not refresh(queue, holds_lock=True):
                continue
            contents = Contents(queue, parsed[QueueFile.TASKS])
            if journal := files.read_optional_json(queue.journal, _Journal):
                recovered = _finish_interrupted_move(contents, parsed[QueueFile.COMPLETE], journal)
                continue
            contents.save_leases()  # An item that was removed or ticked by hand loses its lease.
            yield _Snapshot(contents, parsed, recovered)
            return


def _move_to_archive(snapshot: _Snapshot, entry: Entry, notes: str | None) -> None:
    """The archive is written first, so a crash loses nothing. The journal tells a retry from a recurring item."""
    contents, queue = snapshot.contents, snapshot.contents.queue
    first, *more = normalize_text(notes or "").strip().split("\n")
    stamp = f"{_COMPLETED_PREFIX}{datetime.now(UTC).astimezone().date()}{': ' if first else ''}{first}"
    new_archive = snapshot.archive.appended([f"- [x] {entry.text}", stamp, *(f"    {line}".rstrip() for line in more)])
    queued, archived = contents.file.count_title(entry.title), snapshot.archive.count_title(entry.title)
    journal = _Journal(title=entry.title, text=entry.text, queued=queued, archived=archived)
    files.write(queue.journal, json.dumps(journal).encode())
    queue.write(QueueFile.COMPLETE, new_archive)
    # Read again: `echo >>` takes no lock, and should have as little time as possible to be overwritten.
    before, now = contents.file.text, queue.read(QueueFile.TASKS)
    if now == before or (now.startswith(before) and entry != contents.file.entries[-1]):
        contents.remove(entry, added_since=now[len(before) :])
    elif current := (latest := Contents.read(queue)).find_exact(entry.text):
        latest.remove(current)
    files.remove(queue.journal)


def _commit(queue: Queue, title: str) -> View:
    """Commit only the queue's two files, in whichever repository holds them. Other staged work stays staged."""
    paths = [queue.path(QueueFile.TASKS), queue.path(QueueFile.COMPLETE)]
    repository = Repository.containing(paths[0].parent)
    try:
        if repository is None:
            raise TaskflowError("They are not in a git repository.")
        pathspecs = ["--", *map(repository.pathspec, paths)]
        # Not the queues' lock: the user's commit hooks may be slow.
        with queue.workspace.lock("commits"):
            repository.run("add", "--intent-to-add", *pathspecs)
            if repository.attempt("diff", "--quiet", "HEAD", *pathspecs).returncode:
                message = printable(f"Complete {queue.category}: {one_line(title, 60)}")
                repository.run("commit", "--only", "--message", message, *pathspecs)
            else:
                # A parallel completion's commit took ours along. Git read the files twice, so the index may lag.
                repository.run("add", *pathspecs)
            return {"commit": repository.run("log", "-1", "--format=%h", *pathspecs).strip()}
    except TaskflowError as error:
        return {"warning": f"The item is completed, but the commit failed. Commit the queue files yourself. {error}"}


def _run_checks(workspace: Workspace, progress: Progress) -> list[str]:
    """Run every check, since an item's change isn't tracked. Hold no lock. Returns their names, or refuses."""
    wanted = workspace.config().checks
    checks.require_trust(workspace, wanted, _ATTEMPT)
    outcomes = checks.run_without_baseline(workspace, wanted, work_trees.of_caller(workspace), progress)
    checks.require_passing(workspace, outcomes, _ATTEMPT, None)
    checks.require_unchanged(workspace, wanted, _ATTEMPT)
    return list(wanted)


def _is_retry(snapshot: _Snapshot, text: str) -> bool:
    """A retry must not take along another item that only looks similar."""
    wanted = single_spaced(text)
    if snapshot.recovered and wanted in (
        single_spaced(snapshot.recovered),
        single_spaced(first_line(snapshot.recovered)),
    ):
        return True
    if snapshot.contents.file.with_text(text):
        return False
    archived = {done.text.partition(f"\n{_COMPLETED_PREFIX}")[0] for done in snapshot.archive.with_similar_title(text)}
    return wanted in map(single_spaced, archived)


def _finish_interrupted_move(contents: Contents, archive: ItemFile, journal: _Journal) -> str | None:
    archived = archive.count_title(journal["title"]) > journal["archived"]
    still_queued = contents.file.count_title(journal["title"]) >= journal["queued"]
    if archived and still_queued and (entry := contents.find_exact(journal["text"])):
        contents.remove(entry)
    files.remove(contents.queue.journal)
    return journal["text"] if archived else None
