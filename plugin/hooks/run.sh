#!/bin/sh
# The plug-in builds nothing, since Claude Code wouldn't wait for that. It uses the installed command.
if command -v taskflow >/dev/null; then
    exec taskflow hook --plugin
fi

# Without it, say so once, and only in a project that uses taskflow.
grep -q '"hook_event_name": *"SessionStart"' || exit 0
folder=${CLAUDE_PROJECT_DIR:-$PWD}
until [ -d "$folder/.tasks" ]; do
    parent=$(dirname "$folder")
    if [ -e "$folder/.git" ] || [ "$parent" = "$folder" ]; then
        exit 0
    fi
    folder=$parent
done
cat <<'MESSAGE'
{"systemMessage": "The taskflow plug-in needs the taskflow command, which is not on the PATH. Run `uv tool install .` or `pipx install .` in a checkout of taskflow-mcp, then restart Claude Code."}
MESSAGE
