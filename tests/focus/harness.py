"""A client that follows list changes, as focus mode needs."""

from contextlib import asynccontextmanager

import anyio
from mcp import Client, types
from support.project import Agent

from taskflow.server.app import create_server
from taskflow.server.toolsets import load
from taskflow.store.workspace import Workspace

WAYS_OUT = {"complete_task", "cancel_task"}


class Follower(Agent):
    """Every call checks the bound, and that the list as last announced is the true one."""

    changes = 0

    async def refresh(self):
        self.tools = set(await self.tool_names())

    async def attempt(self, tool, /, **arguments):
        outcome = await super().attempt(tool, **arguments)
        true = set(await self.tool_names())
        await anyio.wait_all_tasks_blocked()
        assert self.tools == true
        assert self.tools == {"start_task"} or (self.tools > WAYS_OUT and len(self.tools - WAYS_OUT) <= 5)
        return outcome

    async def start(self, workflow, task_id=None):
        return await self.call("start_task", workflow=workflow, task_id=task_id)


@asynccontextmanager
async def following(connect):
    """`connect` takes the client's options."""
    agent = Follower(None)

    async def hear(message):
        if isinstance(message, types.ToolListChangedNotification):
            agent.changes += 1
            group.start_soon(agent.refresh)

    async with connect(message_handler=hear) as connected, anyio.create_task_group() as group:
        agent.client = connected.client
        await agent.refresh()
        yield agent


def in_memory(project, *toolsets):
    @asynccontextmanager
    async def connect(**options):
        server = create_server(Workspace(project.root), load(toolsets or ["workflow"]), focus=True)
        async with Client(server, mode="legacy", **options) as client:
            yield Agent(client)

    return following(connect)


def over_stdio(project, *arguments, **options):
    return following(lambda **more: project.spawn("--focus", *arguments, **options, **more))
