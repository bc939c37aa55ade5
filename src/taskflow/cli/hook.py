"""`taskflow hook`: an event comes on stdin, and the answer goes to stdout."""

import gc
import json
import os
import sys

from taskflow.cli import streams


def run(client: str | None = None, folder: str | None = None, *, is_plugins: bool = False) -> int:
    """Returns the exit status."""
    streams.set_up()
    gc.disable()  # The process is short, so looking for garbage only delays the agent.
    sent = b""
    try:
        from taskflow.clients.all_clients import DEFAULT_CLIENT, load_client
        from taskflow.clients.hooks import answer

        sent = sys.stdin.buffer.read()
        adapter, payload = load_client(client or DEFAULT_CLIENT), json.loads(sent)
        if not hasattr(payload, "items"):
            return 0
        if is_plugins:
            from taskflow.clients.claude_code.plugin import should_answer_hooks

            if not should_answer_hooks(adapter.launch_folder(payload, os.environ)):
                return 0
        if output := answer(adapter, payload, folder, os.environ):
            sys.stdout.write(f"{json.dumps(output)}\n")
    except Exception as error:  # noqa: BLE001
        from taskflow.clients import hook_failure

        status, message = hook_failure.answer(error, sent, client, folder, os.environ)
        sys.stderr.write(f"{message}\n")
        return status
    finally:
        gc.freeze()  # Or Python would look once more as it exits.
    return 0
