"""The check commands that this person has allowed a project to run."""

from collections.abc import Callable
from pathlib import Path

from taskflow.host import home
from taskflow.model.config import Check
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.shapes import dump_json, load_json, parse_as
from taskflow.model.steps import Result
from taskflow.store.repository import roots_in_work_trees
from taskflow.store.workspace import Workspace
from taskflow.text import count, fingerprint, quote_list


def untrusted(workspace: Workspace, checks: dict[str, Check]) -> list[str]:
    """The work trees of one repository share their trust."""
    trusted = _trusted_in(workspace.root)
    if any(check.identity not in trusted for check in checks.values()):
        trusted = [identity for root in roots_in_work_trees(workspace.root) for identity in _trusted_in(root)]
    return [name for name, check in checks.items() if check.identity not in trusted]


def grant(workspace: Workspace, checks: dict[str, Check]) -> Result:
    """Trust exactly these commands, and no longer any that were trusted in this folder before."""
    _update(workspace.root, lambda _: [check.identity for check in checks.values()])
    return Result(f"Trusted {count(len(checks), 'check')}: {quote_list(list(checks))}")


def add(workspace: Workspace, check: Check) -> None:
    """Trust one more command."""
    _update(workspace.root, lambda trusted: list(dict.fromkeys([*trusted, check.identity])))


def revoke(workspace: Workspace, check: Check) -> None:
    if check.identity in _trusted_in(workspace.root):
        _update(workspace.root, lambda trusted: [identity for identity in trusted if identity != check.identity])


def describe(checks: dict[str, Check]) -> str:
    lines: list[str] = []
    for name, check in checks.items():
        lines.append(f"  {name}: " + check.run.replace("\n", "\n      "))
        if check.cwd:
            lines.append(f"    in the folder {check.cwd}")
        if check.paths:
            lines.append(f"    only for changes to {', '.join(check.paths)}")
    return "\n".join(lines)


def commands_fingerprint(checks: dict[str, Check]) -> str:
    return fingerprint(describe(checks))


def _update(root: Path, change: Callable[[list[str]], list[str]]) -> None:
    home.update(_file(root), lambda _: dump_json({"project": str(root), "commands": change(_trusted_in(root))}))


def _trusted_in(root: Path) -> list[str]:
    try:
        stored = parse_as(load_json(home.read(_file(root)) or "{}", ""), dict[str, object])
        return parse_as(stored.get("commands", []), list[str])
    except (BrokenFile, InvalidInput):
        return []


def _file(root: Path) -> str:
    return f"trust/{fingerprint(str(root))}.json"
