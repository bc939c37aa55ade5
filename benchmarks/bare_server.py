"""The floor: one tool on the same SDK, written as its documentation shows."""

from mcp.server import MCPServer

server = MCPServer("bare")


@server.tool(structured_output=False)
def echo(text: str) -> str:
    """Return the text."""
    return text


server.run()
