import os
import socket

from board.harness import running
from support.servers import posix_only


def test_a_taken_port_gets_a_clear_message(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])

        assert f"Port {port} is in use" in project.cli("board", "--no-open", env={"TASKFLOW_SSE_PORT": port}, status=1)


def test_the_board_does_not_start_with_the_agents_token(project):
    env = {"TASKFLOW_TOKEN": "shared", "TASKFLOW_BOARD_TOKEN": "shared"}

    assert "could approve plans" in project.cli("board", "--no-open", "--port", "0", env=env, status=1)


@posix_only
def test_starting_opens_the_link_and_creates_nothing(project, tmp_path):
    opened = tmp_path / "opened"
    os.mkfifo(opened)

    with running(project, browse=True, env={"BROWSER": f"sh -c 'echo $0 > {opened}' %s"}) as board:
        assert opened.read_text().strip() == board.link
        assert board.url.startswith("http://127.0.0.1:")
        assert "taskflow init" in board.text("/")
        for path in ("/inbox", "/time", "/sync"):
            board.text(path)

    assert list(project.root.iterdir()) == []
