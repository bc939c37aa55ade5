"""The merge driver that git calls for a task's files."""

import re
import sys
import tempfile
from pathlib import Path
from typing import cast

from taskflow.clients.git.three_way import Pick, merge_checklists, merge_records
from taskflow.model import checklist, record
from taskflow.model.documents import COMMENTS_FILE, RECORD_FILE
from taskflow.model.errors import BrokenFile, TaskflowError
from taskflow.model.shapes import dump_json
from taskflow.store import files
from taskflow.store.repository import Repository

_COMMENT_START = re.compile(rb"^(?=\*\*.+, \d{4}-\d\d-\d\dT\S+\*\*\r?$)", re.MULTILINE)
_LABELS = ("-L", "ours", "-L", "base", "-L", "theirs")


def merge(base: Path, ours: Path, theirs: Path, name: str) -> bool:
    """Leave the result in `ours`, and say whether it is free of conflicts."""
    if name == COMMENTS_FILE:
        return _merge_comments(base, ours, theirs)
    try:
        texts = [files.read_text(path, name) or "" for path in (base, ours, theirs)]
        if_we_win = _merged(name, texts, lambda mine, _: mine)
        if_they_win = _merged(name, texts, lambda _, other: other)
    except BrokenFile as error:
        sys.stderr.write(f"taskflow: merging as plain text. {error}\n")
        return _merge_lines(base, ours, theirs)
    ours.write_bytes(if_we_win.encode())
    if if_we_win == if_they_win:
        return True
    # The two differ in the clashes alone. Against an empty base, git marks every difference and settles none.
    with tempfile.TemporaryDirectory() as folder:
        empty, rival = Path(folder, "empty"), Path(folder, "rival")
        empty.touch()
        rival.write_bytes(if_they_win.encode())
        _merge_lines(empty, ours, rival)
    return False


def _merged(name: str, texts: list[str], pick: Pick) -> str:
    # The base is empty when both sides added the file.
    if name == RECORD_FILE:
        base, ours, theirs = (record.parse(text, name) for text in (texts[0] or "{}", *texts[1:]))
        return record.render(cast(record.Record, merge_records(base, ours, theirs, pick)))
    lists = [checklist.parse(text, name) for text in (texts[0] or "[]", *texts[1:])]
    if any(map(checklist.clashing_labels, lists)):
        raise BrokenFile(f"{name} has items that share a label.")
    return dump_json(merge_checklists(lists[0], lists[1], lists[2], pick))


def _merge_comments(base: Path, ours: Path, theirs: Path) -> bool:
    was, mine, other = (path.read_bytes() for path in (base, ours, theirs))
    if not (mine.startswith(was) and other.startswith(was)):
        return _merge_lines(base, ours, theirs, "--union")
    # Git's union would keep only once a line that two different comments happen to share.
    if other.startswith(mine):
        ours.write_bytes(other)
    elif not mine.startswith(other):
        # After a cherry-pick, both sides have the same comment.
        known = {comment.strip() for comment in _COMMENT_START.split(mine[len(was) :])}
        new = b"".join(part for part in _COMMENT_START.split(other[len(was) :]) if part.strip() not in known)
        ours.write_bytes(mine.rstrip(b"\r\n") + b"\n\n" + new.lstrip(b"\r\n") if new.strip() else mine)
    return True


def _merge_lines(base: Path, ours: Path, theirs: Path, *options: str) -> bool:
    style = ("-c", "merge.conflictStyle=merge")
    paths = (str(path.absolute()) for path in (ours, base, theirs))
    # Git starts a driver at the top of the work tree.
    done = Repository(Path.cwd()).attempt(*style, "merge-file", *options, *_LABELS, *paths)
    if done.returncode and done.stderr:
        raise TaskflowError(f"git merge-file failed: {done.stderr.strip()}")
    return done.returncode == 0
