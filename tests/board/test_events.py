import json
import shutil
import socket

import pytest
from board.harness import running

pytestmark = pytest.mark.anyio


async def test_what_a_server_changes_arrives_as_events_and_is_in_sync(agent, board):
    with board.events() as events:
        await agent.call("create_project", name="Payments")
        events.wait_for("project", "created", id="payments")
        await agent.call("create_task", title="Login")
        events.wait_for("task", "created", id="login", phase="investigate")
        await agent.call("start_timer", task_id="login")
        events.wait_for("session", "created", task_id="login")
        await agent.call("ask_user", question="Now?")
        message = events.wait_for("message", "created", question="Now?")
        await agent.call("update_setting", key="theme", value="dark")
        events.wait_for("setting", "updated", id="theme", value="dark")
        await agent.plan("login")
        task = events.wait_for("task", "updated", phase="checklist")

    state = board.sync()
    assert state.keys() == {"tasks", "projects", "sessions", "messages", "notifications", "activity", "settings"}
    assert all(state.values())
    assert state["messages"] == [message]
    assert state["tasks"][0].keys() == task.keys()


def test_changes_by_an_editor_the_cli_and_git_arrive(project, board):
    with board.events() as events:
        project.put("auth/login/INVESTIGATION.md", "# Main")
        events.wait_for("task", "created", id="auth/login", title="Main")
        project.commit()
        project.git("switch", "-c", "other")
        project.put("auth/login/INVESTIGATION.md", "# Fork")
        events.wait_for("task", "updated", title="Fork")
        project.commit()
        project.git("switch", "main")
        events.wait_for("task", "updated", title="Main")
        project.cli("archive", "auth/login")
        events.wait_for("task", "deleted", id="auth/login")
        board.act("unarchive_task", task_id="auth/login")
        events.wait_for("task", "created", id="auth/login")
        project.put("auth/login/INVESTIGATION.md", "# Back")
        events.wait_for("task", "updated", title="Back")
        project.configure("[gates]\n")
        events.wait_for("config", "created")


def test_the_store_may_appear_be_replaced_at_once_and_be_removed(project, board):
    with board.events() as events:
        for name in ("first", "second", "third"):
            shutil.rmtree(project.store, ignore_errors=True)
            project.put(f"{name}/TASK.json", "{}")
            events.wait_for("task", "created", id=name)
            project.put(f"{name}/TASK.json", '{"title": "Edited"}')
            events.wait_for("task", "updated", id=name, title="Edited")
        shutil.rmtree(project.store)
        events.wait_for("task", "deleted", id="third")


def test_a_stalled_client_holds_nobody_up(project, board):
    with socket.socket() as stalled, board.events() as events:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", board.port))
        stalled.sendall(
            f"GET /events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {board.token}\r\n\r\n".encode()
        )
        assert stalled.recv(12) == b"HTTP/1.1 200"

        # More than the buffers between the two can hold.
        for number in range(8):
            project.put(f"big-{number}/TASK.json", json.dumps({"tags": ["x" * 1_000_000]}))
        events.wait_for("task", "created", id="big-7")
        project.put("small/TASK.json", "{}")

        events.wait_for("task", "created", id="small")
        assert len(board.sync()["tasks"]) == 9


def test_a_client_that_is_far_behind_is_told_to_start_again(project, board, tmp_path):
    for number in range(1_001):
        (tmp_path / f"many/{number}").mkdir(parents=True)
        (tmp_path / f"many/{number}/TASK.json").write_text("{}")

    with board.events() as events:
        (tmp_path / "many").rename(project.store)
        events.wait_for("store", "reset")


def test_a_listener_that_leaves_in_a_burst_of_events_puts_nothing_in_the_terminal(project):
    burst = project.root / "burst"
    for number in range(400):
        (burst / f"t{number}").mkdir(parents=True)
        (burst / f"t{number}/TASK.json").write_text("{}", encoding="utf-8")
    project.put("first/TASK.json", "{}")

    with running(project) as board:  # It fails if the board wrote to stderr.
        with board.events() as events:
            burst.rename(project.store / "burst")
            events.wait_for("task", "created")
        assert board.http.get("/").status_code == 200
