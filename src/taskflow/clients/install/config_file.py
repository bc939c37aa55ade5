"""The text of config.toml, as `init` writes it."""

import re

import tomlkit

from taskflow.clients.adapters.client import template
from taskflow.clients.formats.settings import errors_as_broken_file, parse_settings
from taskflow.clients.formats.toml import with_toml
from taskflow.clients.install import changes, test_commands
from taskflow.model.config import Config, ProofGate
from taskflow.store.workspace import CONFIG_FILE, display_path
from taskflow.text import normalize_text

CHECK_NAME = "tests"
NAME = display_path(CONFIG_FILE)
_EXAMPLE_CHECK = re.compile(r"^# (\[checks\.tests]\n)# (run = .*)", re.MULTILINE)
_EXAMPLE_PROOF = re.compile(r'^# (proof = "explain")', re.MULTILINE)


def new_config(example: str | None = None) -> str:
    """`example` is the command of the check that is commented out."""
    line = f"# run = {tomlkit.string(example or 'pytest -q').as_string()}"
    return _EXAMPLE_CHECK.sub(lambda found: f"# {found[1]}{line}", template(CONFIG_FILE))


def is_unchanged(text: str) -> bool:
    return normalize_text(text) in map(new_config, test_commands.all_candidates())


def with_check(old: str, settings: Config, command: str) -> str:
    """The text with this command as its check, and with `gates.proof` on. `settings` is what `old` says."""
    text = normalize_text(old)
    data = parse_settings(text, NAME)
    # The new settings take the place of their examples.
    if all(check.identity != command for check in settings.checks.values()):
        text = text if "checks" in data else _EXAMPLE_CHECK.sub(r"\1\2", text, count=1)
        table = data.setdefault("checks", {}).setdefault(CHECK_NAME, {})
        table["run"] = command
        for key in ("cwd", "paths", "junit"):  # They belonged to the old command.
            table.pop(key, None)
    if settings.gates.proof is ProofGate.OFF:
        text = text if "proof" in data.setdefault("gates", {}) else _EXAMPLE_PROOF.sub(r"\1  ", text, count=1)
        data["gates"]["proof"] = ProofGate.EXPLAIN.value
    with errors_as_broken_file(NAME):
        return old if data == parse_settings(old, NAME) else changes.in_style_of(old, with_toml(text, data))
