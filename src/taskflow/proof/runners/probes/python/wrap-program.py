"""Usage: wrap-program.py PROBE PROGRAM ARGUMENT..."""

import importlib
import os
import shutil
import sys

probe, program, *arguments = sys.argv[1:]
found = shutil.which(program)
if not found:
    sys.stderr.write(f"sh: {program}: not found\n")
    sys.exit(127)
command = [os.path.abspath(found), *arguments]
if os.environ.get("TASKFLOW_PROBES") == os.path.dirname(os.path.dirname(os.path.abspath(__file__))):
    status = importlib.import_module(f"taskflow_probes.{probe}").run(command)
    if status is not None:
        sys.exit(status if status >= 0 else 128 - status)
os.execv(command[0], command)
