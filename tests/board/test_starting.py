import os
import socket

from board.harness import running
from support.project import Project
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


@posix_only
def test_starting_again_opens_the_running_board_of_this_project_only(project, tmp_path):
    opened, other = tmp_path / "opened", Project(tmp_path / "other")

    with running(project) as board:
        with board.client() as stranger:
            assert "run 'taskflow board'" in stranger.get("/").text
        assert board.link in project.cli("board", env={"BROWSER": f"sh -c 'echo $0 > {opened}' %s"})
        assert opened.read_text().strip() == board.link
        same_port = ("board", "--no-open", "--port", str(board.port))
        assert board.link in project.cli(*same_port)
        assert "is in use" in other.cli(*same_port, status=1)
        assert "is in use" in project.cli(*same_port, env={"TASKFLOW_BOARD_TOKEN": "another"}, status=1)

    # It was killed, and another program has taken its port.
    with socket.create_server(("127.0.0.1", board.port)):
        assert "is in use" in project.cli(*same_port, status=1)
