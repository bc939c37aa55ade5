"""Fitting into git: the attributes, the merge driver of this clone, and rules that would ignore our files."""

import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from taskflow.clients.adapters.client import Finding
from taskflow.clients.install import changes
from taskflow.clients.install.changes import FileChange
from taskflow.host.invocation import join, program_path
from taskflow.model.documents import COMMENTS_FILE, RECORD_FILE, TASK_FILES, Document
from taskflow.model.errors import TaskflowError
from taskflow.store.discovery import STORE
from taskflow.store.repository import Repository
from taskflow.store.workspace import CONFIG_FILE, display_path
from taskflow.text import normalize_text, quote_list

ATTRIBUTES_FILE = display_path(".gitattributes")
FOLDING = [f"{RECORD_FILE} linguist-generated gitlab-generated"]
"""So that forges fold the file in a review."""
MERGING = [f"{file} merge=taskflow" for file in (Document.CHECKLIST.file, RECORD_FILE, COMMENTS_FILE)]
_SECTION = "merge.taskflow"
# Python exits with 1 when it can't import, so a conflict needs a status of its own. After any other failure, git would
# report a conflict, but show our side alone and no markers.
_ARGUMENTS = (
    "merge-driver --conflict-status 3 %O %A %B %P; "
    "case $? in 0) ;; 3) exit 1 ;; *) git merge-file -L ours -L base -L theirs %A %O %B ;; esac"
)
# Changes to one line, which a text merge can't combine.
_TRIAL = {"O": "{}", "A": '{"title": "Ours"}', "B": '{"priority": "high"}'}

_STORE_FILES = [display_path(name) for name in (CONFIG_FILE, *(f"any-task/{file}" for file in TASK_FILES))]


def attributes(root: Path, ours: list[str], *, wanted: bool) -> FileChange:
    old = changes.read(root, ATTRIBUTES_FILE)
    present = normalize_text(old or "").splitlines()
    missing = [line for line in ours if line not in present]
    lines = present + missing if wanted else [line for line in present if line not in ours]
    new = changes.in_style_of(old, "".join(f"{line}\n" for line in lines)) or None
    return FileChange(root, ATTRIBUTES_FILE, old, old if lines == present else new)


def require_repository(root: Path) -> Repository:
    repository = Repository.containing(root)
    if repository is None or repository.attempt("rev-parse", "--git-dir").returncode:
        raise TaskflowError(f"{root} is not in a git repository. Run `git init` first.")
    return repository


def registered_driver(root: Path) -> str:
    repository = Repository.containing(root)
    return repository.attempt("config", "--get", f"{_SECTION}.driver").stdout.strip() if repository else ""


def driver_problem(root: Path) -> str | None:
    """Run the registered driver on sample files. A clone can't bring git's config, so the command is the user's."""
    if not (driver := registered_driver(root)):
        return "this clone has no working merge driver"
    with tempfile.TemporaryDirectory() as folder:
        values = {"%": "%", "P": RECORD_FILE}
        for letter, text in _TRIAL.items():
            Path(folder, letter).write_text(text, encoding="utf-8")
            values[letter] = shlex.quote(Path(folder, letter).as_posix())
        command = re.sub("%(.)", lambda match: values.get(match[1], match[0]), driver)
        # An alias runs in the same shell and folder as a driver, also on Windows.
        done = require_repository(root).attempt("-c", f"alias.taskflow-trial=!{command}", "taskflow-trial")
        merged = Path(folder, "A").read_bytes()
    if done.returncode or b"Ours" not in merged or b"high" not in merged:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return "this clone has no working merge driver" + (f"; it said: {last_line}" if last_line else "")
    if "test $? -ge 126" in driver:
        return "the merge driver is from an older version, and would hide a conflict if taskflow failed to start"
    return None


def register(root: Path) -> None:
    # A full path: this setting is never shared, and an editor's git may have another PATH.
    program = shlex.quote(program_path("taskflow").as_posix()).replace("%", "%%")
    repository = require_repository(root)
    for key, value in (("name", "taskflow task files"), ("driver", f"{program} {_ARGUMENTS}")):
        repository.run("config", "--local", "--replace-all", f"{_SECTION}.{key}", value)


def unregister(root: Path) -> None:
    require_repository(root).attempt("config", "--local", "--remove-section", _SECTION)


def ignored_files(root: Path, client_files: Iterable[str]) -> Iterator[Finding]:
    if rules := _rules_by_file(root, _STORE_FILES):
        fact = f"git ignores files in {STORE}, so tasks can't be committed: {next(iter(rules.values()))}"
        yield Finding(
            "Git", fact, f"Add the lines `!/{STORE}/` and `!/{STORE}/**` to the end of {root / '.gitignore'}."
        )
    if rules := _rules_by_file(root, [name for name in client_files if not name.startswith(f"{STORE}/")]):
        fact = (
            f"git ignores {quote_list(list(rules), 3)}, so teammates won't get the set-up: {next(iter(rules.values()))}"
        )
        # A rule that opened the whole folder would also expose the person's own settings in it.
        yield Finding("Git", fact, f"Run `{join(['git', '-C', str(root), 'add', '--force', *rules])}`.")


def _rules_by_file(root: Path, names: list[str]) -> dict[str, str]:
    """A rule that names the file or its folder is the user's choice, and is left out."""
    repository = Repository.containing(root)
    if repository is None:
        return {}
    prefix = repository.prefix_of(root)
    # Git refuses a path beyond a link.
    paths = [prefix + name for name in names if (root / name).parent.resolve() == (root / name).parent]
    if prefix and repository.attempt("check-ignore", "--quiet", "--", f"./{prefix[:-1]}").returncode == 0:
        return {}  # The project is no part of this repository.
    fields = repository.attempt("check-ignore", "--verbose", "-z", "--stdin", stdin="\0".join(paths)).stdout.split("\0")
    rules: dict[str, str] = {}
    for source, line, pattern, path in zip(*[iter(fields)] * 4, strict=False):
        name = path.removeprefix(prefix)
        if not pattern.startswith("!") and not any(part in pattern for part in name.split("/")):
            rules[name] = f"`{pattern}` in {source}, line {line}"
    return rules
