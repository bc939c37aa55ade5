import subprocess
import sys
from pathlib import Path

from support.servers import posix_only

FAULT_RUN = Path(__file__).parents[2] / "benchmarks/faults.py"


@posix_only
def test_a_short_fault_run_with_every_writing_tool_loses_nothing():
    done = subprocess.run([sys.executable, FAULT_RUN, "--servers=3", "--kills=4"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
