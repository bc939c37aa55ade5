import json
import os
import sys

import pytest
from board.harness import running

TASK_PAGES = ("tasks", "review", "history", "log")


def test_a_corrupt_database_leaves_the_tasks_usable(project, board):
    project.put(".local/state.db", "not a database" * 100)

    with board.events() as events:
        project.put("login/INVESTIGATION.md", "# Logins time out")
        events.wait_for("task", "created", id="login")

    state = board.sync()
    assert (len(state["tasks"]), state["messages"]) == (1, [])
    assert "state.db" in state["problem"]
    assert all("Logins time out" in board.text(path) for path in ("/", "/tasks/login"))
    assert "move that file away" in board.text("/inbox")
    assert "move that file away" in board.text("/time", status=400)


def test_broken_files_are_named_and_hide_nothing_else(project, board):
    broken = {
        "conflict/TASK.json": "<<<<<<< HEAD\n",
        "newer/TASK.json": '{"format": 99}',
        "shape/CHECKLIST.json": '[{"label": 1}]',
        "binary/INVESTIGATION.md": b"\xff\xfe\x00\x80\x80",
    }
    odd = {
        "project_id": "gone",
        "due_date": "soon",
        "dependencies": ["../x"],
        "closed": {"at": "?"},
    }
    for name, content in (broken | {"odd/TASK.json": json.dumps(odd), "_projects/bad.json": "{"}).items():
        project.put(name, content)

    assert sum("broken" in task["flags"] for task in board.sync()["tasks"]) == len(broken)
    assert board.text("/").count('class="card"') == len(broken) + 1
    for name in broken:
        assert name in board.text(f"/tasks/{name.split('/')[0]}")
    for task in board.sync()["tasks"]:
        assert all(board.http.get(f"/{page}/{task['id']}").status_code < 500 for page in TASK_PAGES)

    project.configure("[gates]\naproval = true\n")
    assert all("aproval" in board.text(path) for path in ("/", "/tasks/shape"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not Unicode")
def test_a_folder_name_that_is_not_unicode_makes_the_board_poll_and_stops_nothing(project):
    project.store.mkdir()

    with running(project, warning="will poll") as board, board.events() as events:
        project.put(os.fsdecode(b"caf\xe9/TASK.json"), "{}")
        project.put("login/TASK.json", "{}")
        events.wait_for("task", "created", id="login")
        assert board.text("/").count('class="card"') == 1  # No id can reach the other.


def test_a_tasks_other_files_are_shown_as_text_within_the_pages_room(project, board):
    project.put("login/INVESTIGATION.md", "# Logins time out")
    project.put("login/A.md", "A **ring** <script>alert(1)</script>")
    project.put("login/B.md", b"\xff")
    project.put("login/C.md", "long " * 50_000)
    project.put("login/D & E.md", "The last one")

    page = board.text("/tasks/login")

    assert "<strong>ring</strong> &lt;script&gt;" in page
    assert "B.md, line 1: the text is not UTF-8" in page
    assert "The last one" not in page
    assert "?file=D%20%26%20E.md" in page
    assert "The last one" in board.text("/tasks/login?file=D%20%26%20E.md")
