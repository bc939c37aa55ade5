"""The part of an adapter that only `init` and `doctor` need. Hooks can't afford to import it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from taskflow.clients.adapter import Plan
from taskflow.store.workspace import Workspace

if TYPE_CHECKING:
    from taskflow.clients.findings import Finding


class Installer(Protocol):
    """A client's `install` module."""

    def install(self, root: Path, *, force: bool) -> Plan: ...

    def remove(self, root: Path, *, force: bool) -> Plan: ...

    def diagnose(self, workspace: Workspace, subject: str) -> "Iterable[Finding]": ...


class InstallableClient(ABC):
    title: str

    @abstractmethod
    def load_installer(self) -> Installer: ...

    def install(self, root: Path, *, force: bool) -> Plan:
        return self.load_installer().install(root, force=force)

    def remove(self, root: Path, *, force: bool) -> Plan:
        return self.load_installer().remove(root, force=force)

    def diagnose(self, workspace: Workspace) -> "Iterable[Finding]":
        yield from self.load_installer().diagnose(workspace, self.title)
