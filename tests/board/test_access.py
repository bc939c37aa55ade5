import socket

import pytest
from board.harness import running
from support.project import Project

from taskflow.text import fingerprint

AGENTS_TOKEN = "what-agents-send"
PAGES = ["/", "/new", "/inbox", "/time", *(f"/{page}/login" for page in ("tasks", "review", "history", "log"))]


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    project.put("login/SOLUTION_PLAN.md", "A plan.")
    env = {
        "TASKFLOW_HOME": str(tmp_path_factory.mktemp("home")),
        "TASKFLOW_TOKEN": AGENTS_TOKEN,
        "TASKFLOW_BOARD_TOKEN": "what-people-send",
    }
    with running(project, "--allow-host", "tunnel.test", env=env) as started:
        yield started


@pytest.mark.parametrize("token", ["", "wrong", "é", AGENTS_TOKEN])
def test_every_route_needs_the_boards_own_token(board, token):
    headers = {"Authorization": f"Bearer {token}".strip().encode(), "X-Taskflow-Token": token.encode()}

    with board.client(headers=headers, params={"token": token}) as stranger:
        for path in (*PAGES, "/sync", "/events", "/unknown"):
            assert stranger.get(path).status_code == 401, path
        assert stranger.post("/actions/archive_task", json={"task_id": "login"}).status_code == 401


def test_a_navigation_without_the_token_learns_nothing_of_the_project(board):
    with board.client(headers={"Accept": "text/html"}) as stranger:
        (loader,) = {stranger.get(path).text for path in (*PAGES, "/sync", "/events", "/tasks/missing")}

        assert "shop" not in loader
        assert stranger.get("/static/%2E%2E/templates/base.html").status_code == 404
        assert stranger.post("/actions/archive_task", json={"task_id": "login"}).status_code == 401


def test_the_cookie_of_an_earlier_release_opens_nothing_and_is_removed(board):
    name = f"taskflow-{fingerprint(board.token)[:6]}"
    with board.client(headers={"Cookie": f"{name}={board.token}; other=1"}) as browser:
        assert browser.get("/sync").status_code == 401
        (removal,) = browser.get("/", headers={"Accept": "text/html"}).headers.get_list("set-cookie")

    assert removal.startswith(f'{name}="";')
    assert "Max-Age=0" in removal


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "tunnel.test", "Origin": "https://tunnel.test"}, 200),
        ({"Host": "rebound.test"}, 421),
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked_even_with_the_token(board, headers, status):
    for response in (
        board.http.get("/sync", headers=headers),
        board.http.post("/actions/set_theme", json={"theme": "dark"}, headers=headers),
    ):
        assert response.status_code == status
        assert "access-control-allow-origin" not in response.headers


def test_every_answer_has_a_strict_content_security_policy(board):
    for path in (*PAGES, "/sync", "/static/icon.svg", "/tasks/missing", "/unknown"):
        headers = board.http.get(path).headers
        policy = dict(rule.split(" ", 1) for rule in headers["content-security-policy"].split("; "))

        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}
        assert headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize(("header", "status"), [("Content-Length: 2000001", 413), ("Transfer-Encoding: chunked", 411)])
def test_a_request_that_may_be_too_large_is_refused_before_it_is_read(board, header, status):
    lines = ["POST /actions/create_task HTTP/1.1", "Host: localhost", f"Authorization: Bearer {board.token}", header]
    with socket.create_connection(("127.0.0.1", board.port), timeout=30) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())

        assert connection.recv(100).startswith(f"HTTP/1.1 {status}".encode())


@pytest.mark.parametrize("path", ["/tasks/%2E%2E/x", "/history/a%00", "/static/%2E%2E/guard.py", "/actions/review"])
def test_paths_lead_nowhere_else(board, path):
    assert board.http.get(path).status_code in (400, 404, 405)
