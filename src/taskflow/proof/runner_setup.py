"""Which parts of a file decide what the tests are, in files that also hold other things."""

import configparser
import json
import re
import tomllib
from typing import Any


def changes_runner(path: str, old: str, new: str) -> bool:
    """For a runner's set-up file. One such as package.json also holds a version and dependencies, which are source."""
    if (part := _RUNNER_PARTS.get(path.rpartition("/")[2])) is None:
        return True
    try:
        return part(old) != part(new)
    except (ValueError, AttributeError, RecursionError, configparser.Error):
        return True


def _of_package_json(text: str) -> object:
    data: dict[str, Any] = json.loads(text or "{}")
    return [data.get(key) for key in ("scripts", "jest", "mocha", "ava", "vitest", "workspaces")]


def _of_pyproject(text: str) -> object:
    tools = tomllib.loads(text).get("tool", {})
    return {name: tools[name] for name in ("pytest", "tox", "poe", "hatch", "pdm") if name in tools}


def _of_setup_cfg(text: str) -> object:
    (parser := configparser.ConfigParser(interpolation=None)).read_string(text)
    return {name: dict(parser[name]) for name in parser if re.search("test|tox", name)}


def _of_cargo_toml(text: str) -> object:
    data = tomllib.loads(text)
    return [data.get("package", {}).get("autotests"), *(data.get(key) for key in ("test", "lib", "bin", "workspace"))]


_RUNNER_PARTS = {
    "package.json": _of_package_json,
    "pyproject.toml": _of_pyproject,
    "setup.cfg": _of_setup_cfg,
    "Cargo.toml": _of_cargo_toml,
}
