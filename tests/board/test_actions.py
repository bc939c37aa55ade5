import json


def test_changes_and_refusals_are_logged_as_from_the_board(project, board):
    project.put("login/TASK.json", "{}")

    done = board.act("add_comment", task_id="login", comment="Soon, please.")
    refused = board.act("update_task_status", task_id="login", status="dropped")
    board.text("/tasks/login")

    first, second = project.log()
    assert (first["source"], first["tool"], first["task_id"]) == ("board", "add_comment", "login")
    assert (first["result"], second["error"]) == (done["message"], refused["error"])
    assert board.token not in project.text("tool_actions.log")


def test_a_malformed_action_is_refused_in_words_and_changes_nothing(project, board):
    project.put("login/SOLUTION_PLAN.md", "A plan.")
    login = {"task_id": "login"}
    attempts = [
        ("unknown", "{}"),
        ("create_task", "not JSON"),
        ("create_task", "[]"),
        ("create_task", "[" * 100_000),
        ("create_task", {"description": "No title"}),
        ("add_comment", {"task_id": "../outside", "comment": "Hello"}),
        ("create_task", {"title": "\ud800"}),
        ("update_task", login | {"tags": "not a list"}),
        ("review", login | {"verdict": "approve"}),
        ("review", login | {"verdict": "maybe", "seen": ""}),
        ("restore", login | {"document": "plan", "version": "latest"}),
        ("answer", {"message_id": "7", "response": "Yes"}),
        ("set_theme", {"theme": "loud"}),
    ]

    for action, body in attempts:
        reply = board.http.post(f"/actions/{action}", content=body if isinstance(body, str) else json.dumps(body))
        assert not reply.json()["error"].startswith("Unexpected"), (action, reply.text)

    assert [path.name for path in project.root.glob(".tasks/[!.]*/*")] == ["SOLUTION_PLAN.md"]


def test_a_refusal_comes_with_a_link_to_the_control_that_clears_it(project, board):
    project.configure("[gates]\napproval = true\n")
    for file, text in {"INVESTIGATION.md": "So", "SOLUTION_PLAN.md": "So", "CHECKLIST.json": "[]"}.items():
        project.put(f"log in/{file}", text)

    refused = board.act("add_checklist_item", task_id="log in", task_label="a")

    assert refused["error"] == "Cannot add an item. The plan is not approved."
    assert "Your review" in board.text(refused["control"]["href"])
    assert '<a href="/">See all tasks</a>' in board.text("/tasks/zzz", 404)
