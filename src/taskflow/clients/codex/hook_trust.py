"""Whether Codex will run our hooks. It skips, without a word, those that the person hasn't trusted.

This reads the person's Codex settings. Asking Codex itself would have it load what a clone supplies.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

from taskflow.clients import changes
from taskflow.clients.codex import entry
from taskflow.clients.findings import Finding
from taskflow.clients.hook_groups import groups_of, our_hooks
from taskflow.clients.json_members import Json
from taskflow.model.text import quote_list
from taskflow.store.repository import Repository

HOOKS_FILE = ".codex/hooks.json"
_HOOK_DEFAULTS: Json = {"timeout": 600, "async": False}
_HASHED_FIELDS = {"type", "command", "statusMessage", *_HOOK_DEFAULTS}


class _Hook(NamedTuple):
    event: str
    key: str
    """Its name under `hooks.state` in the person's settings."""
    hash: str | None
    """None if it has a field whose part in the hash we don't know."""


def diagnose(root: Path, events: Iterable[str], subject: str) -> Finding:
    home = Path(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"))
    if not home.is_dir():
        # It may be a teammate who uses Codex.
        return Finding(subject, f"trust was not examined: Codex has not run here ({home} is missing)", skipped=True)
    file = home / "config.toml"
    personal, project = entry.read_toml(file, str(file)), entry.read_toml(root / entry.FILE, entry.FILE)
    # In a linked worktree, Codex goes by the trust and the hooks of the main checkout.
    repository = Repository.holding(root)
    top, work_trees = (repository.top, repository.work_trees()) if repository else (root, [root])
    main_top = next((tree for tree in work_trees if (tree / ".git").is_dir()), top)
    levels = (_table(personal, "projects", str(folder)).get("trust_level") for folder in (root, top, main_top))
    if next(filter(None, levels), None) != "trusted":
        remedy = f"Start Codex in {root}, and trust the folder and then the hooks."
        return Finding(subject, "the folder is not trusted, so Codex loads neither the server nor the hooks", remedy)
    switches = {name: _table(data, "features").get("hooks") for name, data in ((entry.FILE, project), (file, personal))}
    name, is_on = next(((name, value) for name, value in switches.items() if value is not None), (file, True))
    if not is_on:
        return Finding(subject, "the hooks are switched off", f"Take features.hooks out of {name}.")
    main_root = main_top / root.relative_to(top)
    if not (hooks := list(_installed(main_root, events))):
        fact = f"in a worktree Codex runs the hooks of {main_root}, which has none of ours"
        return Finding(subject, fact, "Bring .codex/hooks.json there, or run init there too.")
    if skipped := [hook.event for hook in hooks if not _will_run(hook, _table(personal, "hooks", "state", hook.key))]:
        fact = f"Codex skips the hooks that are not trusted, changed since, or disabled: {quote_list(skipped, 10)}"
        return Finding(subject, fact, f"Start Codex in {root}, and trust them in /hooks.")
    return Finding(subject, f"the folder and the hooks are trusted in {file}")


def _installed(root: Path, events: Iterable[str]) -> Iterator[_Hook]:
    settings = changes.read_json(root, HOOKS_FILE)
    for event in events:
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        for group_number, group in enumerate(groups_of(settings, event)):
            for hook in our_hooks(group):
                key = f"{root / HOOKS_FILE}:{name}:{group_number}:{group['hooks'].index(hook)}"
                yield _Hook(event, key, _hash(name, group.get("matcher"), hook))


def _hash(event_name: str, matcher: object, hook: Json) -> str | None:
    if not hook.keys() <= _HASHED_FIELDS:
        return None
    identity: Json = {"event_name": event_name, "hooks": [_HOOK_DEFAULTS | hook]}
    if matcher is not None and event_name not in ("user_prompt_submit", "stop"):
        identity["matcher"] = matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _will_run(hook: _Hook, state: Json) -> bool:
    trusted = state.get("trusted_hash")
    return bool(trusted) and hook.hash in (None, trusted) and state.get("enabled") is not False


def _table(data: Json, *keys: str) -> Json:
    """The table at that path, or an empty one."""
    for key in keys:
        value = data.get(key)
        data = cast(dict[str, Any], value) if isinstance(value, dict) else {}
    return data
