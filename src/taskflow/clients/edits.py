"""Which files a call of an editing tool touches, in any client."""

from taskflow.clients.payloads import as_object, objects_in, text_in

_PATH_KEYS = ("file_path", "notebook_path", "filePath", "path")
_PATCH_KEYS = ("command", "patchText", "input", "patch")
_UPDATE_MARKERS = ("*** Update File:", "*** Move to:")
_MARKERS = ("*** Add File:", "*** Delete File:", *_UPDATE_MARKERS)


def edited_files(tool_input: object) -> list[str]:
    """As the call names them. Copilot CLI sends a patch as bare text."""
    arguments = as_object(tool_input)
    names = [text_in(edit, key) for edit in (arguments, *objects_in(arguments, "replacements")) for key in _PATH_KEYS]
    for patch in [tool_input] if isinstance(tool_input, str) else (text_in(arguments, key) for key in _PATCH_KEYS):
        names += _patched_files(patch)
    return list(dict.fromkeys(filter(None, names)))


def _patched_files(patch: str) -> list[str]:
    """A move touches both its source and its destination."""
    names: list[str] = []
    is_in_update = False
    for raw_line in patch.split("\n"):
        # Codex accepts an indented marker, except among the lines of an update, where a space marks context.
        line = raw_line if is_in_update else raw_line.lstrip()
        if line.startswith(_MARKERS):
            names.append(line.partition(":")[2].strip())  # OpenCode accepts any space around the name, or none.
            is_in_update = line.startswith(_UPDATE_MARKERS)
    return names
