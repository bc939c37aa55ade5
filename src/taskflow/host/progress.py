"""The caller's side of a long operation."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Progress:
    """It hears how things go, and may call them off."""

    report: Callable[[str], None] = lambda _: None
    cancelled: threading.Event = field(default_factory=threading.Event)
