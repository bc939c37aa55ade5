#!/bin/sh
# Start the taskflow MCP server from this checkout, building .venv first if need be.
# Usage: start-mcp.sh [DIR] [flags]     (--help lists the flags)
set -eu

# A subshell, so that the server inherits the caller's folder and variables unchanged.
taskflow_checkout=$(
    script=$0
    while [ -L "$script" ]; do
        target=$(readlink "$script")
        case $target in
            /*) script=$target ;;
            *) script=$(dirname "$script")/$target ;;
        esac
    done
    CDPATH='' cd -P "$(dirname "$script")"
    pwd
)

"$taskflow_checkout/scripts/ensure-venv" .venv requirements.txt

# -I keeps the user's modules and PYTHON* variables out of the server, without unsetting anything.
exec "$taskflow_checkout/.venv/bin/python" -I "$taskflow_checkout/.venv/bin/taskflow-mcp" "$@"
