"""Whether git ignores what a team should commit, as a `.gitignore` with `.*` does."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from taskflow.clients.findings import Finding
from taskflow.host.invocation import join
from taskflow.model.documents import TASK_FILES
from taskflow.model.text import quote_list
from taskflow.store.discovery import STORE
from taskflow.store.repository import Repository
from taskflow.store.workspace import CONFIG_FILE, display_path

_STORE_FILES = [display_path(name) for name in (CONFIG_FILE, *(f"any-task/{file}" for file in TASK_FILES))]


def diagnose(root: Path, client_files: Iterable[str]) -> Iterator[Finding]:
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
    repository = Repository.holding(root)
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
