"""How long a small write waits while another server runs one of the largest calls that the limits allow."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from subjects import Taskflow
from wire import Server


def longest_waits(folder: Path) -> dict[str, float]:
    """In milliseconds, by the name of the large call."""
    store = Taskflow(folder, 10_000).folder / ".tasks"
    (store / "config.toml").write_text('toolsets = ["all"]\n[gates]\nplan_sections = ["Plan"]\n', encoding="utf-8")
    (folder / "app.py").write_text("pass\n" * 100_000, encoding="utf-8")
    plan = "# Plan\n\n" + "- A step of the *plan*.\n" * 85_000
    citing = "".join(f"app.py:{line}\n" for line in range(100_000))
    items = [{"label": f"Step {number} " + "x" * 300, "status": "done"} for number in range(5_000)]
    batch = [{"title": f"Task {number}", "project_id": "big", "dependencies": ["task-4"]} for number in range(1_000)]
    with Server(list(Taskflow.command), folder) as busy, Server(list(Taskflow.command), folder) as other:
        busy.call("create_project", name="Big")
        other.call("set_checklist_item_status", task_id="task-1", task_label="Step 0", status="pending")
        calls = [
            ("write_investigation", {"task_id": "task-2", "content": citing}),
            ("write_solution_plan", {"task_id": "task-2", "content": plan}),
            ("edit_document", {"task_id": "task-2", "document": "plan", "old_text": "Plan", "new_text": "plan"}),
            ("write_checklist", {"task_id": "task-2", "checklist": items}),
            ("add_comment", {"task_id": "task-2", "comment": "x" * 200_000}),
            ("remove_checklist_item", {"task_id": "task-2", "task_label": items[0]["label"]}),
            ("complete_task", {"task_id": "task-2"}),
            ("bulk_create_tasks", {"tasks": batch}),
            ("update_task", {"task_id": "task-3", "dependencies": [f"task-{n}" for n in range(5, 1_005)]}),
            ("delete_task", {"task_id": "task-4"}),
            ("delete_project", {"project_id": "big"}),
        ]
        return {tool: _longest_write(other, lambda t=tool, a=arguments: busy.call(t, **a)) for tool, arguments in calls}


def _longest_write(server: Server, large_call: Callable[[], object]) -> float:
    longest = 0.0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(large_call)
        for status in itertools.cycle(["done", "pending"]):
            started = time.perf_counter()
            server.call("set_checklist_item_status", task_id="task-1", task_label="Step 0", status=status)
            longest = max(longest, time.perf_counter() - started)
            if running.done():
                break
            time.sleep(0.01)
        running.result()
    return longest * 1000
