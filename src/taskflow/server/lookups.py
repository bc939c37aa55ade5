"""What a client can look up without calling a tool: prompts, resources and completions."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

import anyio
from anyio import to_thread
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import PromptsListChanged

from taskflow.model.documents import TASK_FILES
from taskflow.model.errors import BrokenFile, NotFound, TaskflowError
from taskflow.server import arguments
from taskflow.server.toolset import Handler, Resource, Toolset, as_text, text_block
from taskflow.store import folders
from taskflow.store.workspace import Workspace
from taskflow.text import caseless_key, quote_list
from taskflow.wording import AgentWording

T = TypeVar("T")
_MOST_COMPLETIONS = 100  # The protocol's limit.
_RESOURCE_NOT_FOUND = -32002  # Until revision 2026-07-28, which has INVALID_PARAMS for that too.

ListPrompts = Callable[[Any, Any], Awaitable[types.ListPromptsResult]]

_POLL_SECONDS = 1
_MOST_SESSIONS = 1_000


class Lookups:
    def __init__(self, workspace: Workspace, toolsets: Sequence[Toolset]) -> None:
        self._workspace = workspace
        self._toolsets = toolsets
        self._wording = AgentWording(workspace)

    async def list_prompts(self, _context: object, _params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_listing(prompt) for prompt in await self._off_loop(self._prompts)])

    async def get_prompt(self, _context: object, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        def render() -> str | list[types.ContentBlock]:
            prompts = {prompt.name: prompt for prompt in self._prompts()}
            if params.name not in prompts:
                raise NotFound(
                    f"Unknown prompt: {quote_list([params.name])}. There are: {quote_list(list(prompts), 30)}."
                )
            return self._call(prompts[params.name], params.arguments or {})

        content = await self._off_loop(render)
        blocks = [text_block(content)] if isinstance(content, str) else content
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=block) for block in blocks])

    async def list_resources(self, _context: object, _params: object) -> types.ListResourcesResult:
        fixed = (resource for resource in await self._off_loop(self._resources) if "{" not in resource.uri)
        return types.ListResourcesResult(resources=[types.Resource(uri=r.uri, **_about(r)) for r in fixed])

    async def list_templates(self, _context: object, _params: object) -> types.ListResourceTemplatesResult:
        templates = (resource for resource in await self._off_loop(self._resources) if "{" in resource.uri)
        listed = [types.ResourceTemplate(uri_template=template.uri, **_about(template)) for template in templates]
        return types.ListResourceTemplatesResult(resource_templates=listed)

    async def read_resource(
        self, context: ServerRequestContext[Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        def read() -> types.TextResourceContents:
            for resource in self._resources():
                if (variables := resource.match(params.uri)) is not None:
                    text = text_block(as_text(self._call(resource.handler, variables), self._wording)).text
                    mime_type = "application/json" if params.uri.endswith(".json") else resource.mime_type
                    return types.TextResourceContents(uri=params.uri, mime_type=mime_type, text=text)
            raise NotFound(f"Unknown resource: {quote_list([params.uri])}.")

        not_found = _RESOURCE_NOT_FOUND if context.protocol_version < "2026" else types.INVALID_PARAMS
        return types.ReadResourceResult(contents=[await self._off_loop(read, not_found)])

    async def complete(self, _context: object, params: types.CompleteRequestParams) -> types.CompleteResult:
        def candidates() -> Sequence[str]:
            name = arguments.canonical_name(params.argument.name, {"task_id": None})
            if name == "task_id":
                return [text_block(folder.id).text for folder in folders.scan(self._workspace)]
            return TASK_FILES if name == "file" else ()

        typed = caseless_key(params.argument.value)
        values = sorted(value for value in await self._off_loop(candidates) if caseless_key(value).startswith(typed))
        shown = values[:_MOST_COMPLETIONS]
        return types.CompleteResult(
            completion=types.Completion(values=shown, total=len(values), has_more=shown != values)
        )

    def _call(self, handler: Handler, sent: Mapping[str, Any]) -> Any:
        return handler.call(sent, {Workspace: self._workspace})

    def _prompts(self) -> list[Handler]:
        return [prompt for toolset in self._toolsets for prompt in toolset.prompts(self._workspace)]

    def _resources(self) -> list[Resource]:
        return [r for toolset in self._toolsets for r in toolset.resources if r.offered(self._workspace)]

    async def _off_loop(self, work: Callable[[], T], not_found: int = types.INVALID_PARAMS) -> T:
        try:
            return await to_thread.run_sync(work, abandon_on_cancel=True)
        except (TaskflowError, OSError) as error:
            code = not_found if isinstance(error, NotFound) else types.INVALID_PARAMS
            code = types.INTERNAL_ERROR if isinstance(error, BrokenFile | OSError) else code
            # The SDK hides the text of any other exception.
            raise MCPError(code, self._wording.describe(error)) from None


class PromptChanges:
    """Revision 2026-07-28 listens on a subscription, and 2025-11-25 is told on its session."""

    def __init__(self, list_prompts: ListPrompts) -> None:
        self._list_prompts = list_prompts
        self._bus = InMemorySubscriptionBus()
        self.listen = ListenHandler(self._bus)
        self._sessions: dict[int, ServerSession] = {}

    async def list_prompts(self, context: ServerRequestContext[Any], params: object) -> types.ListPromptsResult:
        if context.protocol_version < "2026" and len(self._sessions) < _MOST_SESSIONS:
            # A session object is made for each request; the client's greeting is one for each connection.
            self._sessions[id(context.session.client_params)] = context.session
        return await self._list_prompts(context, params)

    @asynccontextmanager
    async def watching(self, _server: object) -> AsyncGenerator[None]:
        async with anyio.create_task_group() as group:
            group.start_soon(self._watch, await self._names())
            yield
            group.cancel_scope.cancel()

    async def _watch(self, known: list[str]) -> None:
        while True:
            await anyio.sleep(_POLL_SECONDS)
            if (names := await self._names()) != known:
                known = names
                await self._bus.publish(PromptsListChanged())
                # A client that cares lists the prompts again, and so signs up for the next change.
                sessions, self._sessions = self._sessions, {}
                for session in sessions.values():
                    with suppress(Exception):
                        await session.send_prompt_list_changed()

    async def _names(self) -> list[str]:
        with suppress(MCPError):
            return [prompt.name for prompt in (await self._list_prompts(None, None)).prompts]
        return []


def _listing(prompt: Handler) -> types.Prompt:
    wanted = [
        types.PromptArgument(name=name, required=p.required, description=p.extra_schema.get("description"))
        for name, p in prompt.parameters.items()
    ]
    return types.Prompt(name=prompt.name, description=prompt.description, arguments=wanted)


def _about(resource: Resource) -> dict[str, Any]:
    return {"name": resource.handler.name, "description": resource.handler.description, "mime_type": resource.mime_type}
