"""The check commands that this person has allowed a project to run."""

from taskflow.host import home
from taskflow.model.config import Check
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import dump_json, load_json, parse_as
from taskflow.model.text import fingerprint
from taskflow.store.workspace import Workspace


def untrusted(workspace: Workspace, checks: dict[str, Check]) -> list[str]:
    try:
        stored = parse_as(load_json(home.read(_file(workspace)) or "{}", ""), dict[str, object])
        commands = parse_as(stored.get("commands", []), list[str])
    except (BrokenFile, InvalidInput):
        commands = []
    return [name for name, check in checks.items() if check.run not in commands]


def grant(workspace: Workspace, checks: dict[str, Check]) -> None:
    """Trust exactly these commands, and no longer any that were trusted before."""
    stored = {"project": str(workspace.root), "commands": [check.run for check in checks.values()]}
    home.update(_file(workspace), lambda _: dump_json(stored))


def _file(workspace: Workspace) -> str:
    return f"trust/{fingerprint(str(workspace.root))}.json"
