"""What must not leave this machine in a task's files: the values of secrets, and its paths.

Nothing is recognised by how it looks. A secret is a value that the environment or an untracked env file holds.
"""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from taskflow.store.repository import Repository

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|PWD$|CREDENTIAL|AUTH(?!OR)|COOKIE|SALT|PRIVATE|DSN", re.IGNORECASE)
# These describe the machine, the terminal or the commit.
_HARMLESS_NAME = re.compile(
    r"(OLD)?PWD|LANG(UAGE)?|LC_\w+|\w*TERM(_PROGRAM\w*)?|TZ|USER(NAME)?|LOGNAME|GIT_(AUTHOR|COMMITTER)_\w+"
    r"|PYTEST_\w+|\w+_(VERSION|SHA|REF|REF_NAME|BRANCH|REPOSITORY)",
)
_ENV_FILES = (".env", ".env.*", "*.env", ".envrc")
_SHORTEST = 4
_PIECE = 8
"""Test runners shorten long values, so a piece of this length is hidden too."""
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=-]{16,}")
_CREDENTIALS = re.compile(r"(?<=://)[^\s/@'\"…]+(?=@)")
_FULL_PATH = re.compile(r"(?<![\w.…)\]<~/-])(?:/+|[A-Za-z]:\\+)(?:[^\s/\\'\"`:;,()<>]+[/\\]+)+")
_MACHINE_FOLDERS = ("home", "Users", "root", "tmp", "private")


class Secrets:
    def __init__(self, root: Path, known: Mapping[str, str] | None = None) -> None:
        """`known` has more of them, by name."""
        self._names: dict[str, str] = {}
        self._certain: set[str] = set()
        for name, value in (*os.environ.items(), *_env_file_values(root), *(known or {}).items()):
            if not (_HARMLESS_NAME.fullmatch(name) or _is_path(value)):
                self._add(name, value)
        self._certain_or_random = self._certain | {each for each in self._names if _RANDOM_LOOKING.fullmatch(each)}
        self._pieces = {
            value[start : start + _PIECE]: self._names[value]
            for value in self._certain_or_random
            for start in range(len(value) - _PIECE + 1)
            if not value[start : start + _PIECE].isspace()
        }

    def _add(self, name: str, value: str) -> None:
        passwords = [credentials.rpartition(":")[2] for credentials in _CREDENTIALS.findall(value)]
        for secret in [value] if _SECRET_NAME.search(name) and not passwords else passwords:
            if len(secret) >= _SHORTEST and secret.lower() not in ("true", "false", "none", "null"):
                self._certain.add(secret)
                self._names[secret] = name
        if len(value) >= _PIECE and not _is_word(value):
            self._names.setdefault(value, name)

    def hide(self, text: str) -> str:
        """Each value, and each piece of one, becomes the name of its variable."""
        text = self._replaced(text, self._names)
        parts: list[str] = []
        end = 0
        for start in range(len(text) - _PIECE + 1):
            if name := self._pieces.get(text[start : start + _PIECE]):
                parts += [text[end:start], f"${name}"] if start >= end else []
                end = start + _PIECE
        return "".join([*parts, text[end:]])

    def hide_in_id(self, test_id: str) -> str:
        """An id must be the same on every machine, so a short password or a project's name stays."""
        return self._replaced(test_id, (value for value in self._certain_or_random if len(value) >= _PIECE))

    def _replaced(self, text: str, values: Iterable[str]) -> str:
        for value in sorted((each for each in values if each in text), key=len, reverse=True):
            pattern = re.escape(value) if len(value) >= _PIECE else rf"(?<![\w$]){re.escape(value)}(?!\w)"
            text = re.sub(pattern, lambda _, name=self._names[value]: f"${name}", text)
        return _CREDENTIALS.sub("…", text)

    def found_in(self, text: str, *, only_certain: bool) -> list[str]:
        """The names of those whose value the text holds. An ordinary word is no sign of a leak."""
        values = (each for each in (self._certain if only_certain else self._names) if len(each) >= 6 and each in text)
        names = {self._names[each] for each in values if not _is_word(each)}
        has_password = not only_certain and any(":" in each for each in _CREDENTIALS.findall(text))
        return sorted(names) + (["a password in an address"] if has_password else [])


def without_paths(text: str, root: Path) -> str:
    """Paths in the project count from its top. Of any other path on this machine, only the last name is left."""

    def shorten(found: re.Match[str]) -> str:
        first, *more = filter(None, re.split(r"[/\\]+", found[0]))
        # A route such as /api/users/1 is what the test is about.
        is_local = ":" in first or first in _MACHINE_FOLDERS or os.path.isdir("/".join(["", first, *more[:1]]))
        return "…/" if is_local else found[0]

    text = re.sub(rf"(?<![\w.-]){re.escape(str(root))}(?:([/\\])|(?![\w.-]))", lambda m: "" if m[1] else ".", text)
    if (home := os.path.expanduser("~")).count(os.sep) > 1:  # Its last name is the user's.
        text = re.sub(rf"{re.escape(home)}(?![\w.-])", "/home/…", text)
    return _FULL_PATH.sub(shorten, text)


def _is_word(value: str) -> bool:
    """Whether it is a short word in lower case, such as "postgres"."""
    return value.isalpha() and value.islower() and len(value) < 15


def _is_path(value: str) -> bool:
    return os.path.isabs(value) and os.path.exists(Path(*Path(value.partition(os.pathsep)[0]).parts[:2]))


def _env_file_values(root: Path) -> Iterator[tuple[str, str]]:
    if repository := Repository.containing(root):
        names = [f":(glob)**/{pattern}" for pattern in _ENV_FILES]
        # So git lists ignored env files too, and still enters no ignored folder.
        options = ("-z", "--others", "--exclude-standard", *(f"--exclude=!{pattern}" for pattern in _ENV_FILES))
        listed = repository.attempt("ls-files", *options, "--", *names).stdout
        paths = [repository.top / path for path in listed.split("\0") if path]
    else:
        paths = [path for pattern in _ENV_FILES for path in root.glob(pattern)]
    for path in filter(Path.is_file, paths):  # Not a pipe, as some secret managers leave there.
        from dotenv import dotenv_values

        with suppress(OSError):
            values = dotenv_values(stream=io.StringIO(path.read_text("utf-8-sig", "replace")), interpolate=False)
            yield from ((name, value) for name, value in values.items() if value)
