"""What both commands do before they parse their arguments."""

from typing import Any

import click

from taskflow.cli import streams


class Program(click.Command):
    def main(self, *arguments: Any, **settings: Any) -> Any:
        streams.set_up()
        return super().main(*arguments, **settings)
