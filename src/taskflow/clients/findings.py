"""What `taskflow doctor` reports."""

from dataclasses import dataclass

from taskflow.host.invocation import user_command
from taskflow.store.workspace import Workspace


@dataclass(frozen=True)
class Finding:
    subject: str
    fact: str
    remedy: str | None = None
    skipped: bool = False


def init_command(workspace: Workspace, *flags: str) -> str:
    return user_command(workspace, "init").removesuffix("`") + "".join(f" {flag}" for flag in flags) + "`"
