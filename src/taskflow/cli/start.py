"""Where the `taskflow` command begins. A hook is answered from here, without importing click."""

import gc
import json
import os
import sys

from taskflow.cli import streams


def main() -> None:
    """The hook lines that `init` writes run before every edit, and importing click would add a seventh to each."""
    match sys.argv[1:]:
        case ["hook"]:
            sys.exit(run_hook())
        case ["hook", "--plugin"]:
            sys.exit(run_hook(from_plugin=True))
        case ["hook", "--client", client]:
            sys.exit(run_hook(client))
        case _:
            from taskflow.cli.main import main

            main()


def run_hook(client: str | None = None, folder: str | None = None, *, from_plugin: bool = False) -> int:
    """Returns the exit status."""
    streams.set_up()
    gc.disable()  # The process is short, so looking for garbage only delays the agent.
    sent = b""
    try:
        from taskflow.clients.adapters import DEFAULT_CLIENT, load_client
        from taskflow.clients.hooks.answer import handle_event

        sent = sys.stdin.buffer.read()
        adapter, payload = load_client(client or DEFAULT_CLIENT), json.loads(sent)
        if not hasattr(payload, "items"):
            return 0
        if from_plugin:
            from taskflow.clients.adapters.claude_code import should_plugin_answer_hooks

            if not should_plugin_answer_hooks(adapter.launch_folder(payload, os.environ)):
                return 0
        if output := handle_event(adapter, payload, folder, os.environ):
            sys.stdout.write(f"{json.dumps(output)}\n")
    except Exception as error:  # noqa: BLE001
        from taskflow.clients.hooks.answer import on_failure

        status, message = on_failure(error, sent, client, folder, os.environ)
        sys.stderr.write(f"{message}\n")
        return status
    finally:
        gc.freeze()  # Or Python would look once more as it exits.
    return 0
