import subprocess
import sys
from pathlib import Path

from support.servers import posix_only

pytestmark = posix_only

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def run(script, *options):
    done = subprocess.run([sys.executable, BENCHMARKS / script, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_short_fault_run_with_every_writing_tool_loses_nothing():
    run("faults.py", "--servers=3", "--kills=4")


def test_a_kill_in_each_scene_changes_no_verdict_and_none_of_the_users_files():
    run("faults_proof.py", "--kills=1")


def test_a_task_that_is_killed_as_it_closes_lends_its_fix_to_no_other():
    run("faults_proof.py", "--scene=lent-fix", "--step=replace (TASK|work).json")


def test_a_killed_check_in_the_scratch_copy_is_not_taken_for_the_failure():
    run("faults_proof.py", "--scene=borrowed-fix", "--step=check #2", "--kills=5")
