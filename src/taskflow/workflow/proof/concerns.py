"""What a reviewer should know about a change, whatever its verdict. A false alarm is as bad as a miss."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from taskflow.model import file_kinds
from taskflow.model.documents import Document
from taskflow.model.errors import TaskflowError
from taskflow.model.proof import Concern, ConcernKind
from taskflow.model.text import quote_list, without_surrogates
from taskflow.store.repository import SUBMODULE_MODE
from taskflow.workflow.checklists import removals
from taskflow.workflow.proof.change import Change, Differences
from taskflow.workflow.proof.tracking import Failure
from taskflow.workflow.tasks.task import Task, load

# Lines that assert nothing: imports, comments and brackets. A new test often has to change an import.
_ASSERTS_NOTHING = re.compile(
    r"(import|from|use|package|require|require_relative)\b|(const|let|var) .*= *require\(|#(?!\[)|//|/\*|\*|\W*$"
)


def concern(kind: ConcernKind, message: str) -> Concern:
    return Concern(kind=kind.value, message=without_surrogates(message))


def of_items(task: Task) -> list[Concern]:
    return [concern(ConcernKind.ITEMS_REMOVED, warning.text) for warning in removals.warnings(task)]


def of_change(change: Change, failure: Failure | None) -> Iterator[Concern]:
    """`failure` is the one whose tests count as existing, besides those from the start."""
    if not change.tracking.get("is_late") and all(map(change.kinds.is_test, change.files)) and not _is_hidden(change):
        what = "Only tests changed" if change.files else "No file changed"
        yield concern(ConcernKind.NO_SOURCE_CHANGE, f"{what} since the task began.")
    if paths := _tests_that_lost_lines(change, failure):
        yield concern(ConcernKind.EXISTING_TESTS_CHANGED, f"Lines were changed or removed in {quote_list(paths, 10)}.")
    if others := sharing_tasks(change):
        message = f"Work on {quote_list(others)} went on in the same work tree, so some of these files may be theirs."
        yield concern(ConcernKind.SHARED_WORK_TREE, message)
        return
    if paths := [path for path in change.tracking.get("edited_early", []) if path in change.files]:
        gate = "checklist and the approval" if change.task.config.gates.approval else "checklist"
        yield concern(ConcernKind.EDITED_EARLY, f"Changed before the {gate}: {quote_list(paths, 10)}.")
    if paths := _unplanned(change):
        yield concern(ConcernKind.UNPLANNED_FILES, f"Neither the plan nor an item names {quote_list(paths, 10)}.")


def sharing_tasks(change: Change) -> list[str]:
    """The tasks that were being implemented in this work tree at the same time."""
    since, found = change.tracking.get("planned_at", change.start["at"]), list[str]()
    for other in change.others:
        with suppress(TaskflowError):
            task = load(change.task.workspace, other.get("task_id", ""))
            if finish := other.get("finish"):
                is_sharing = finish["at"] > change.start["at"] and finish["files"] and not change.came_before(finish)
            elif not task.items or task.status.is_closed or other.get("root", str(change.root)) != str(change.root):
                is_sharing = False
            else:
                is_active = task.folder.changed_at() >= since or any(map(task.is_held, task.leases))
                is_sharing = ("began_at" in other and is_active) or _changes_files_of(change, task)
            if is_sharing:
                found.append(task.id)
    return sorted(found)


def planned_names(task: Task) -> set[str]:
    return file_kinds.mentions(task.text(Document.PLAN) or "")


def _named_by(task: Task) -> set[str]:
    items = "\n".join(f"{item['label']}\n{item.get('notes') or ''}" for item in task.items)
    details = "\n".join(each.get("detail", "") for each in task.details.values())
    return planned_names(task) | file_kinds.mentions(items) | file_kinds.mentions(details)


def _changes_files_of(change: Change, other: Task) -> bool:
    """An agent may edit before it claims or ticks anything."""
    theirs, ours = _named_by(other), _named_by(change.task)
    return any(file_kinds.is_named(path, theirs) and not file_kinds.is_named(path, ours) for path in change.source())


def _unplanned(change: Change) -> list[str]:
    named = _named_by(change.task)
    source = (path for path in change.source() if not file_kinds.is_housekeeping(path))
    unnamed = [path for path in source if not file_kinds.is_named(path, named)]
    # A plan that names only a test to run says nothing about which source will change.
    planned = {name for name in planned_names(change.task) if not name.endswith("/")}
    every_file = change.snapshots.compare("", change.tree).keys() | change.files.keys() if unnamed and planned else ()
    names_source = any(file_kinds.is_named(path, planned) for path in every_file if not change.kinds.is_test(path))
    return unnamed if names_source else []


def _tests_that_lost_lines(change: Change, failure: Failure | None) -> list[str]:
    pairs: list[Differences] = [change.files]
    if failure:
        written_by_then = change.snapshots.compare(failure["baseline"], failure["tree"])
        by_others = change.snapshots.compare(failure["baseline"], change.baseline)
        since = change.without_artifacts(change.snapshots.compare(failure["tree"], change.tree))
        pairs.append({path: since[path] for path in since if path in written_by_then and path not in by_others})
    changed = [(path, d) for each in pairs for path, d in each.items() if d.old and change.kinds.is_test(path)]
    added = [d.new for path, d in change.files.items() if not d.old and change.kinds.is_test(path)] if changed else []
    texts = change.snapshots.texts([*added, *(blob for _, difference in changed for blob in difference)])
    # A test file that is gone may have been renamed.
    elsewhere = sum((_statements(texts[blob]) for blob in added), Counter[str]())
    return sorted(
        {
            path
            for path, (old, new) in changed
            if _statements(texts[old]) - (_statements(texts[new]) if new else elsewhere)
        }
    )


def only_rewrites_older_tests(change: Change, failure: Failure, changed: Differences) -> bool:
    """Whether `changed` keeps the tests that the task wrote for the failure, and swaps only lines from before it."""
    written = change.snapshots.compare(failure["baseline"], failure["tree"])
    if not any(map(change.kinds.is_test, written)) or not all(map(change.kinds.is_test, changed)):
        return False
    for path, (old, new) in changed.items():
        original = written[path].old if path in written else old
        texts = change.snapshots.texts([original, old, new])
        at_start, at_failure, now = (_statements(texts[blob]) for blob in (original, old, new))
        lost, gained = at_failure - now, now - at_failure
        if lost - at_start or (at_failure - at_start) - now or gained.total() != lost.total():
            return False
    return True


def _statements(text: str) -> Counter[str]:
    lines = (
        "".join(line.split()).rstrip(",;") for line in text.splitlines() if not _ASSERTS_NOTHING.match(line.strip())
    )
    return Counter(lines)


def _is_hidden(change: Change) -> bool:
    """Snapshots don't look into a submodule, or into a project that its repository ignores."""
    repository = change.snapshots.repository
    if change.snapshots.prefix and repository.attempt("check-ignore", "--", change.snapshots.prefix).returncode == 0:
        return True
    if not (repository.top / ".gitmodules").exists():
        return False
    return f":{SUBMODULE_MODE}" in repository.attempt("diff-files", "--ignore-submodules=none").stdout
