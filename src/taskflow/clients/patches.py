"""Which files a call of `apply_patch`, the editing tool of Codex and OpenCode, touches."""

_FILE_MARKERS = ("*** Add File: ", "*** Delete File: ", "*** Update File: ")
_MOVE_MARKER = "*** Move to: "


def touched_files(patch: str) -> list[str]:
    """As the patch names them. A move touches both its source and its destination."""
    names: list[str] = []
    is_in_update = False
    for raw_line in patch.split("\n"):
        # Codex accepts an indented marker, except among the lines of an update, where a space marks context.
        line = raw_line.rstrip() if is_in_update else raw_line.strip()
        if line.startswith((*_FILE_MARKERS, _MOVE_MARKER)):
            names.append(line.partition(": ")[2])
            is_in_update = line.startswith(("*** Update File: ", _MOVE_MARKER))
    return list(dict.fromkeys(names))
