"""What a project's file is, judged by its path from the project's top."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from taskflow.model import config
from taskflow.model.config import Config

_CODE = re.compile(
    r"\.([ch](pp)?|cc|[cm]?[jt]sx?|clj|cs|s?css|dart|erl|exs?|go|hs|java|kts?|lua|mm?|php|pl|pyi?|rb|rs|scala|sh|sql"
    r"|svelte|swift|vue|zig)$"
)
_PROSE = re.compile(r"\.(mdx?|markdown|rst|adoc)$|(^|/)(README|CHANGE|HISTORY|NEWS|AUTHORS|LICEN[CS]E)[A-Z]*(\.txt)?$")
_LOCK = re.compile(r"\.lockb?$|-lock\.(json|yaml)$|(^|/)(go\.sum|npm-shrinkwrap\.json)$")
_PACKAGING = re.compile(r"(^|/)(MANIFEST\.in|\.(git|npm|docker)ignore|\.editorconfig|\.readthedocs\.ya?ml)$")
_MANIFEST = re.compile(r"(^|/)(go\.(mod|work)|Cargo\.toml|requirements[\w.-]*\.txt|\.git(attributes|modules))$")
# What `init` writes, and the like. A script among these files is code all the same.
_AGENT_SETTINGS = re.compile(
    r"(^|/)(\.(claude|codex|cursor|gemini|opencode|vscode)/.*\.(md|jsonc?|toml|rules)|\.mcp\.json|opencode\.jsonc?"
    r"|\.opencode/plugins/taskflow\.js)$"
)
_BUILD_OUTPUT = re.compile(r"(^|/)(dist|build|out|target|coverage|htmlcov|\.next)(/|$)")
# Files that decide which tests run, and how.
_RUNNER_SETUP = re.compile(
    r"\.?pytest\.(ini|toml|py)|tox\.ini|noxfile\.py|(site|user)customize\.py|pyproject\.toml|setup\.cfg|package\.json"
    r"|(jest|vitest|vite|karma|playwright|ava)\.(config|conf|setup|workspace)\.\w+|\.mocharc\.\w+|\.npmrc"
    r"|(GNU)?[Mm]akefile|[Jj]ustfile|Rakefile|\.rspec|pom\.xml|build\.gradle(\.kts)?|Cargo\.toml"
)
_RUNNER_SCRIPT = re.compile(r"test|check|spec|verify|(^|/)(ci|run)\b", re.IGNORECASE)
_MENTION = re.compile(r"[\w@+./\\\[\]-]{2,300}")


class FileKinds:
    def __init__(self, settings: Config) -> None:
        self.is_test = matcher(settings.gates.test_files, "gates.test_files")
        words = ((check.cwd, word) for check in settings.checks.values() for word in _MENTION.findall(check.run))
        self._scripts = {str(PurePosixPath(cwd, word)) for cwd, word in words if _is_runner_script(word)}

    def is_setup(self, path: str) -> bool:
        """A test runner's settings, or a script that a check runs."""
        return self.is_script(path) or bool(_RUNNER_SETUP.fullmatch(path.rpartition("/")[2]))

    def is_script(self, path: str) -> bool:
        return path in self._scripts


def _is_runner_script(word: str) -> bool:
    return bool(_RUNNER_SCRIPT.search(word)) and (is_code(word) or PurePosixPath(word).suffix in ("", ".bat", ".ps1"))


def matcher(patterns: Iterable[str], setting: str) -> Callable[[str], bool]:
    """For patterns as in .gitignore."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise config.invalid(".tasks/config.toml", f"{setting}: {error}") from None


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_program(path: str) -> bool:
    """Code, as opposed to a stylesheet or a query, which programs read."""
    return is_code(path) and not path.endswith(("css", ".sql"))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def is_housekeeping(path: str) -> bool:
    """Documentation and packaging, which plans rarely bother to name."""
    is_docs = is_prose(path) or path.startswith(("doc/", "docs/"))
    return is_docs or is_agent_settings(path) or bool(_LOCK.search(path) or _PACKAGING.search(path))


def is_documentation(path: str) -> bool:
    """Other Markdown may be a template, and so source."""
    name, is_at_top = path.rpartition("/")[2], "/" not in path
    is_in_docs = bool(re.search(r"(^|/)(docs?|changelog\.d|\.changeset|\.github)/", path))
    return (is_in_docs and not is_code(path)) or (is_prose(path) and (is_at_top or name.split(".")[0].isupper()))


def is_packaging(path: str) -> bool:
    """It says what is installed or shipped, which no run of the tests on other files could undo."""
    return bool(_MANIFEST.search(path) or _LOCK.search(path) or _PACKAGING.search(path))


def is_agent_settings(path: str) -> bool:
    return bool(_AGENT_SETTINGS.search(path))


def is_build_output(path: str) -> bool:
    return bool(_BUILD_OUTPUT.search(path))


def mentions(text: str) -> set[str]:
    """The words of a text that may name a file or a folder."""
    words = (word.replace("\\", "/").removeprefix("./").rstrip(".") for word in set(_MENTION.findall(text)))
    unbracketed = (word.strip("[]") if word.startswith("[") or "[" not in word else word for word in words)
    return {word for word in unbracketed if re.search(r"\w\.[A-Za-z]|\w/|file$", word)}


def is_named(path: str, names: set[str]) -> bool:
    """By its whole path, by an ending of that, or by a folder that it is in."""
    parts = path.split("/")
    endings = ("/".join(parts[n:]) for n in range(len(parts)))
    folders = ("/".join(parts[:n]) + slash for n in range(1, len(parts)) for slash in ("/", ""))
    return not (names.isdisjoint(endings) and names.isdisjoint(folders))
