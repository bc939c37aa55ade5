"""The toolsets. Each is imported only when it is switched on."""

from collections.abc import Iterable
from importlib import import_module

from taskflow.model.errors import InvalidInput
from taskflow.roles import ROLES
from taskflow.server.toolset import Toolset

BUILT_IN = ("workflow", "tracker", "time", "inbox")


def load(names: Iterable[str]) -> dict[str, Toolset]:
    wanted = [each for name in names for each in (BUILT_IN if name == "all" else [name])]
    return {name: _load(name) for name in wanted}


def for_role(name: str) -> dict[str, Toolset]:
    role = ROLES[name]
    return {"workflow": _load("workflow").only(role.tools, role.prompt)}


def _load(name: str) -> Toolset:
    if name not in BUILT_IN:
        raise InvalidInput(f"Unknown toolset '{name}'. Choose from: {', '.join(BUILT_IN)}, or all.")
    return import_module(f"{__name__}.{name}").toolset
