"""Our hooks in the `hooks` object that Claude Code defined, and that Codex and Gemini CLI read too.

It maps each event to a list of groups. A group has a `matcher` for tool names, and `hooks`, each with a `command`.
"""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from taskflow.clients.formats import shell_lines
from taskflow.clients.formats.settings import Json, drop_empty, get_or_create
from taskflow.host.invocation import program
from taskflow.model.shapes import parse_as


@dataclass(frozen=True)
class HookGroups:
    file: str
    matchers: Mapping[str, str | None]
    """By event. None is for an event that has no tool, or to match them all."""
    our_matcher: str
    """A pattern that fits the matchers that any version of `init` wrote. One that doesn't fit is the user's."""
    hook_fields: Mapping[str, object] = field(default_factory=dict[str, object])
    """What a new hook has besides its type and command."""

    def add(self, settings: Json, arguments: str, *, force: bool) -> None:
        """Add the missing hooks to `settings`, and bring the others up to date."""
        taskflow = shlex.quote(program("taskflow"))
        # A hook that an upgrade adds needs the same -C, or the same wrapper, as those that are there.
        command = next(iter(self.commands(settings)), f"{taskflow} {arguments}")
        for event, matcher in self.matchers.items():
            groups = groups_of(settings, event)
            if not any(map(our_hooks, groups)):
                hooks = [{"type": "command", "command": command, **self.hook_fields}]
                groups.append({"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks})
            for group in filter(our_hooks, groups):
                # An upgrade may bring more tools that bind.
                is_from_init = re.fullmatch(self.our_matcher, str(group.get("matcher")))
                if matcher and our_hooks(group) == group["hooks"] and (force or is_from_init):
                    group["matcher"] = matcher
                for hook in our_hooks(group) if force else ():
                    hook["command"] = shell_lines.replace_program(hook["command"], taskflow)

    def remove(self, settings: Json, *, force: bool) -> str | None:
        """Returns a remark if a line stays, because it also runs commands of the user's."""
        for event in self.matchers:
            groups = groups_of(settings, event)
            for group in list(filter(our_hooks, groups)):
                going = [hook for hook in our_hooks(group) if force or shell_lines.runs_only_hook(hook["command"])]
                group["hooks"] = [hook for hook in group["hooks"] if hook not in going]
                if not group["hooks"]:
                    groups.remove(group)
        has_kept = bool(self.commands(settings))
        drop_empty(settings["hooks"], *self.matchers)
        drop_empty(settings, "hooks")
        return "a hook line also runs commands of yours; --force removes it" if has_kept else None

    def commands(self, settings: Json) -> list[str]:
        """The shell lines of those of our hooks that are installed."""
        groups = [group for event in self.matchers for group in groups_of(settings, event)]
        return [hook["command"] for group in groups for hook in our_hooks(group)]


def groups_of(settings: Json, event: str) -> list[Json]:
    groups = get_or_create(get_or_create(settings, "hooks", dict), event, list)
    parse_as(groups, list[dict[str, object]], f"hooks.{event}")
    return groups


def our_hooks(group: Json) -> list[Json]:
    parse_as(group.get("hooks", []), list[dict[str, object]], "hooks")
    hooks = [hook for hook in group.get("hooks", []) if isinstance(hook.get("command"), str)]
    return [hook for hook in hooks if shell_lines.runs_hook(hook["command"])]
