"""`taskflow hook`: an event comes on stdin, and the answer goes to stdout."""

import gc
import json
import os
import sys
from typing import Any

from taskflow.cli import streams
from taskflow.model.errors import explain


def run(client: str | None = None, folder: str | None = None, *, is_plugins: bool = False) -> int:
    """Returns the exit status."""
    streams.set_up()
    gc.disable()  # The process is short, so looking for garbage only delays the agent.
    payload: Any = {}
    try:
        from taskflow.clients.all_clients import DEFAULT_CLIENT, load_client
        from taskflow.clients.hooks import answer

        adapter, payload = load_client(client or DEFAULT_CLIENT), json.load(sys.stdin.buffer)
        if not hasattr(payload, "items"):
            return 0
        if is_plugins:
            from taskflow.clients.claude_code.plugin import should_answer_hooks

            if not should_answer_hooks(adapter.launch_folder(payload, os.environ)):
                return 0
        if output := answer(adapter, payload, folder, os.environ):
            sys.stdout.write(f"{json.dumps(output)}\n")
    except Exception as error:  # noqa: BLE001
        from taskflow.clients.claude_code import guests

        sys.stderr.write(f"Error: The taskflow hook failed, and held nothing back. {explain(error)}\n")
        # Status 1 lets the edit through, and shows this to the user. Only Copilot would take it for a denial.
        return 0 if not client and guests.sender(payload) is guests.Guest.COPILOT else 1
    finally:
        gc.freeze()  # Or Python would look once more as it exits.
    return 0
