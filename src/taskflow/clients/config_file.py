"""The text of config.toml, as `init` writes it."""

import re
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit

from taskflow.clients import changes
from taskflow.model.config import Config, ProofGate
from taskflow.model.text import fingerprint, normalize_text
from taskflow.store.workspace import CONFIG_FILE

CHECK_NAME = "tests"
_RELEASED_TEMPLATE = "7de46b161abde022"  # The fingerprint of version 1.0's.
_EXAMPLE_CHECK = re.compile(r"^# \[checks\.tests]\n# run = .*", re.MULTILINE)
_EXAMPLE_PROOF = re.compile(r'^# (proof = "explain")', re.MULTILINE)
_GATES_HEADER = re.compile(r"^\[gates].*\n", re.MULTILINE)


def template(example: str | None = None) -> str:
    """`example` is the command of the check that is commented out."""
    text = changes.template(CONFIG_FILE)
    return _EXAMPLE_CHECK.sub(lambda _: f"# [checks.tests]\n# run = {_quoted(example)}", text) if example else text


def is_template(text: str, examples: list[str]) -> bool:
    return normalize_text(text) in map(template, [None, *examples]) or fingerprint(text) == _RELEASED_TEMPLATE


def with_check(old: str, settings: Config, command: str) -> str:
    """The text with this command as its check, and with `gates.proof` on. `settings` is what `old` says."""
    is_new = all(check.identity != command for check in settings.checks.values())
    is_off = settings.gates.proof is ProofGate.OFF
    if not (is_new or is_off):
        return old
    tidy = normalize_text(old)
    document: Any = tomlkit.parse(tidy)
    if is_new and CHECK_NAME in settings.checks:
        table = document["checks"][CHECK_NAME]
        table["run"] = command
        for key in ("cwd", "paths", "junit"):  # They belonged to the old command.
            table.pop(key, None)
        tidy = document.as_string()
    elif is_new:
        document.setdefault("checks", tomlkit.table(is_super_table=True))[CHECK_NAME] = {"run": command}
        table = f"[checks.{CHECK_NAME}]\nrun = {_quoted(command)}"
        tidy, found = _EXAMPLE_CHECK.subn(lambda _: table, tidy, count=1)
        tidy = tidy if found else f"{tidy.rstrip()}\n\n{table}\n"
    if is_off:
        document.setdefault("gates", {})["proof"] = ProofGate.EXPLAIN.value
        tidy, found = _EXAMPLE_PROOF.subn(r"\1  ", tidy, count=1)
        tidy = tidy if found else _GATES_HEADER.sub(r'\g<0>proof = "explain"\n', tidy, count=1)
    return changes.in_style_of(old, _tidy_if_equal(tidy, document))


def allowing_known_failures(old: str, name: str) -> str:
    document: Any = tomlkit.parse(tidy := normalize_text(old))
    document["checks"][name]["allow_known_failures"] = True
    tidy = re.sub(rf"(?m)^\[checks\.{re.escape(name)}].*\n(run = .*\n)?", r"\g<0>allow_known_failures = true\n", tidy)
    return changes.in_style_of(old, _tidy_if_equal(tidy, document))


def _tidy_if_equal(tidy: str, document: tomlkit.TOMLDocument) -> str:
    """tomlkit adds a key below a table's last comment, such as "# [claims]", where it would be misleading."""
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(tidy) == document.unwrap():
            return tidy
    return document.as_string()


def _quoted(command: str) -> str:
    return tomlkit.string(command).as_string()
