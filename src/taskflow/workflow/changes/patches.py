"""A task's change as diffs that a person can read. This runs git."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from taskflow.host.temporary import temporary_folder
from taskflow.model.file_kinds import FileKinds
from taskflow.model.proof import Proof
from taskflow.proof.snapshots import Blob, Difference, Differences, Snapshots, Unobservable, observing, short_id
from taskflow.proof.trees import Trees
from taskflow.workflow.changes import branch, tracking
from taskflow.workflow.changes.change import snapshots_of
from taskflow.workflow.tasks.task import Task

_FILE_BYTES = 500_000
_MOST_SEARCHED_FILES = 100
_MOST_COMMITS = "100"
_MODES = {"100644": "a plain file", "100755": "executable", "120000": "a link", "160000": "a submodule"}
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")


class File(NamedTuple):
    path: str
    kind: str
    """"added", "deleted", "renamed" or "changed"."""
    is_test: bool
    """Or the runner's set-up."""
    blobs: Difference
    old_path: str = ""


class Patch(NamedTuple):
    hunks: str
    remarks: list[str]
    """What the lines don't show."""


class Commit(NamedTuple):
    id: str
    subject: str


class Diff:
    def __init__(self, trees: Trees, differences: Differences, commits: Sequence[Commit] = ()) -> None:
        self._trees, self._differences, self.commits = trees, differences, commits

    @cached_property
    def files(self) -> list[File]:
        renames, found = dict(self._renames()), list[File]()
        for path, (old, new) in self._differences.items():
            is_test = path in self._trees.tests
            if old_path := renames.get(path):
                found.append(File(path, "renamed", is_test, Difference(self._differences[old_path].old, new), old_path))
            elif new or path not in renames.values():
                kind = "changed" if old and new else "added" if new else "deleted"
                found.append(File(path, kind, is_test, Difference(old, new)))
        return found

    def patch(self, file: File) -> Patch:
        snapshots, (old, new) = self._trees.snapshots, file.blobs
        remarks = [f"Renamed from {file.old_path}."] if file.old_path else []
        if old and new and old.mode != new.mode:
            remarks.append(f"It was {_MODES.get(old.mode, old.mode)}, and is now {_MODES.get(new.mode, new.mode)}.")
        if max(snapshots.sizes(file.blobs).values()) > _FILE_BYTES:
            return Patch("", [*remarks, "Not shown, since the file is so large."])
        contents = snapshots.contents(file.blobs)
        was, now = _Text.of(contents[old]), _Text.of(contents[new])
        if was is None or now is None:
            return Patch("", [*remarks, "A binary file."])
        for what, before, after in (
            ("encoding", was.encoding, now.encoding),
            ("line endings", was.endings, now.endings),
        ):
            remarks += [f"Its {what} changed from {before} to {after}."] if before and after and before != after else []
        if was.text == now.text:
            return Patch("", remarks or ["An empty file, or a submodule."])
        ids = snapshots.store({"old": was.text.encode(), "new": now.text.encode()})
        options = ("--no-ext-diff", "--no-textconv", "--no-color", "--text", "--unified=3")
        hunks = snapshots.git("diff", *options, ids["old"], ids["new"]).partition("\n@@ ")[2]
        return Patch(f"@@ {hunks}".removesuffix("\n"), remarks)

    def _renames(self) -> Iterator[tuple[str, str]]:
        """Each new path with its old one."""
        if not all(any(blobs[side] is None for blobs in self._differences.values()) for side in (0, 1)):
            return
        trees, prefix = self._trees, self._trees.snapshots.prefix
        options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
        fields = trees.snapshots.git("diff-tree", *options, trees.base, trees.head).split("\0")
        for old, new in zip(fields[1::3], fields[2::3], strict=False):
            if {old := old.removeprefix(prefix), new := new.removeprefix(prefix)} <= self._differences.keys():
                yield new, old


class _Text(NamedTuple):
    """A file as a person sees it, and how it is stored."""

    text: str
    encoding: str
    endings: str

    @classmethod
    def of(cls, content: bytes) -> "_Text | None":
        if content.startswith(_WIDE_MARKS):
            text, encoding = content.decode("utf-16", "replace"), "UTF-16"
        elif (text := content.decode("utf-8-sig", "replace")).encode() == content.removeprefix(b"\xef\xbb\xbf"):
            encoding = "UTF-8 with a BOM" if content.startswith(b"\xef\xbb\xbf") else "UTF-8" * bool(content)
        else:
            text, encoding = content.decode("latin-1"), "something other than UTF-8"
        found = sorted({*re.findall(r"\r?\n", text)})
        endings = " and ".join("LF" if each == "\n" else "CRLF" for each in found)
        return None if "\0" in text else cls(text.replace("\r\n", "\n"), encoding, endings)


@contextmanager
def of_completed(task: Task, proof: Proof) -> Generator[Diff]:
    """As it was at completion: from this machine's snapshots, or else from git. Raises Unobservable."""
    with observing(), temporary_folder() as objects:
        kinds, snapshots = FileKinds(task.config), Snapshots(task.workspace.root, objects)
        commit = branch.recording_commit(snapshots, task)
        commits = list(_commits(snapshots, proof, commit)) if commit else []
        if finish := tracking.load(task).get("finish"):
            local = snapshots_of(task.workspace, task.workspace.root)
            if local.has(finish["baseline"]) and local.has(finish["tree"]):
                trees = Trees(local, finish["baseline"], finish["tree"], kinds)
                found = {path: trees.changed[path] for path in finish["files"] if path in trees.changed}
                # The task may have been completed again on another machine.
                if {short_id(new) for _, new in found.values()} >= set(proof["files"].values()):
                    yield Diff(trees, found, commits)
                    return
        trees = Trees(snapshots, *_trees_from_git(snapshots, proof, commit or snapshots.head_commit(), commits), kinds)
        yield Diff(trees, trees.changed, commits)


def _trees_from_git(snapshots: Snapshots, proof: Proof, commit: str, commits: Sequence[Commit]) -> tuple[str, str]:
    paths = list(filter(branch.is_plain_path, proof["files"]))
    first = commits[-1].id if commits else commit
    parent = snapshots.repository.attempt("rev-parse", "--verify", "--quiet", f"{first}^").stdout.strip()
    committed, earlier = snapshots.blobs_at(commit, paths), snapshots.blobs_at(parent, paths)
    recorded_base = proof.get("base_files")
    ids = snapshots.full_ids([*proof["files"].values(), *(recorded_base or {}).values()])
    if any(proof["files"][path] and proof["files"][path] not in ids for path in paths):
        raise Unobservable("The files were not committed as they were proved, so only their author's machine has them.")

    def blob(short: str, like: Blob | None) -> Blob | None:
        if short and short not in ids:
            return like
        return Blob(like.mode if like else "100644", ids[short]) if short else None

    head = {path: blob(proof["files"][path], committed[path]) for path in paths}
    base = earlier if recorded_base is None else {p: blob(recorded_base.get(p, ""), earlier[p]) for p in paths}
    return snapshots.with_files(commit, base), snapshots.with_files(commit, head)


def _commits(snapshots: Snapshots, proof: Proof, last: str) -> Iterator[Commit]:
    """Newest first, those that lead from each file's recorded base to its recorded end."""
    paths = list(filter(branch.is_plain_path, proof["files"]))[:_MOST_SEARCHED_FILES]
    options = ("-n", _MOST_COMMITS, "--no-show-signature", "--no-merges", "--no-renames", "--raw", "--no-abbrev", "-z")
    names = [f":(literal){snapshots.prefix}{path}" for path in paths]
    listed = snapshots.git("log", *options, "--format=%x01%H %s", last, "--", *names) if paths else ""
    waiting, under_way, bases = {*paths}, set[str](), proof.get("base_files")
    for heading, *fields in (record.split("\0") for record in listed.split("\x01")[1:]):
        is_own = False
        for status, path in zip(
            fields[::2], (name.removeprefix(snapshots.prefix) for name in fields[1::2]), strict=False
        ):
            old, new = (each[:12] if each.strip("0") else "" for each in status.split()[2:4])
            if path in under_way or (path in waiting and new == proof["files"][path]):
                is_own = True
                waiting.discard(path)
                under_way = (
                    under_way | {path} if bases is not None and old != bases.get(path, "") else under_way - {path}
                )
        if is_own:
            yield Commit(*heading.split(" ", 1))
