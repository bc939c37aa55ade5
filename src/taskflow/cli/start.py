"""Where the `taskflow` command begins."""

import sys

from taskflow.cli import hook


def main() -> None:
    """The hook lines that `init` writes run before every edit, and importing click would add a seventh to each."""
    match sys.argv[1:]:
        case ["hook"]:
            sys.exit(hook.run())
        case ["hook", "--plugin"]:
            sys.exit(hook.run(is_plugins=True))
        case ["hook", "--client", client]:
            sys.exit(hook.run(client))
        case _:
            from taskflow.cli.main import main

            main()
