"""The scenarios of the MCP conformance suite that need no fixtures in the server."""

import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, IncompleteRead
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.over_http import serving
from support.programs import require_client, run_node_client
from support.project import Project

TOKEN = "a-token-for-tests"
SCENARIOS = ["server-initialize", "ping", "tools-list", "prompts-list", "resources-list", "dns-rebinding-protection"]


class AddToken(BaseHTTPRequestHandler):
    """The suite can't send a header. This proxy changes nothing else, so Host and Origin are ours to check."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with closing(HTTPConnection("127.0.0.1", self.server.upstream)) as upstream, suppress(OSError):
            upstream.request(self.command, self.path, body, {**self.headers, "Authorization": f"Bearer {TOKEN}"})
            with upstream.getresponse() as reply:
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    if name.lower() not in ("transfer-encoding", "connection"):
                        self.send_header(name, value)
                self.end_headers()
                with suppress(IncompleteRead):
                    while chunk := reply.read1():
                        self.wfile.write(chunk)

    do_GET = do_POST = do_DELETE = forward


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    require_client("conformance")
    project = Project(tmp_path_factory.mktemp("served"))
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), AddToken) as proxy,
        serving(project, str(project.root), "--toolsets", "all", env={"TASKFLOW_TOKEN": TOKEN}) as server,
    ):
        proxy.upstream = server.port
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}/mcp"
        proxy.shutdown()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_server_passes(url, tmp_path, scenario):
    done = run_node_client("conformance", "server", "--url", url, "--scenario", scenario, home=tmp_path)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "SUCCESS" in done.stdout
    assert "0 failed, 0 warnings" in done.stdout
