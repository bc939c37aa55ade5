"""Reading the public names off the public faces, and comparing them with the release's."""

import inspect
import json
import tomllib
from pathlib import Path

import anyio
import click
from board.harness import running

from taskflow import extend
from taskflow.cli import main, serve

NAMES_FILE = Path(__file__).with_name("names.json")
TOOLSETS = ["workflow", "tracker", "time", "inbox", "queues", "refine", "notes"]
ROLES = ["investigator", "architect", "implementer", "qa-specialist"]
READING_COMMANDS = [
    *("list", "list --archived", "show auth/login", "show sent-back", "show shipped", "show forced", "show coded"),
    *("search session", "log -n 1000", "check", "inbox --all", "report --from 2000-01-01", "queue list"),
    *("history auth/login", "diff auth/login investigation", "doctor"),
]
READING_TOOLS = {
    **{name: {} for name in ("list_projects", "get_activity_log", "list_sessions", "query_tasks")},
    **{name: {} for name in ("list_notifications", "notes_list")},
    **{name: {"start_date": "2000-01-01"} for name in ("get_analytics", "get_timeline")},
    "notes_search": {"query": "session"},
    "get_task": {"task_id": "auth/login"},
    "get_project": {"project_id": "web-shop"},
    "get_setting": {"key": "theme"},
    "check_response": {"message_id": "1"},
    "process_tasks": {"dry_run": True},
}
# Nothing lists these two, so they come from the release's manual and source.
ROUTES = [
    *("/", "/new", "/inbox", "/time", "/sync", "/events"),
    *(f"/{page}/auth/login" for page in ("tasks", "review", "history", "log")),
]
VARIABLES = [
    *("TASKFLOW_WORKING_DIR", "TASKFLOW_TOOLSETS", "TASKFLOW_HOME", "TASKFLOW_TOKEN", "TASKFLOW_BOARD_TOKEN"),
    *("TASKFLOW_SSE_PORT", "NOTION_TOKEN", "NOTION_DATABASE_ID", "NOTION_BASE_URL", "NO_COLOR"),
]


async def toolsets(project):
    found = {}
    for name in TOOLSETS:
        async with project.connect(name) as agent:
            found[name] = await _offered(agent.client)
    return found


async def server_modes(project):
    found = {}
    # With Notion set up there are more resources. Listing them sends no request.
    notion = {"NOTION_TOKEN": "dummy", "NOTION_DATABASE_ID": "0" * 32, "NOTION_BASE_URL": "http://127.0.0.1:0"}
    for flag in [*(f"--role={role}" for role in ROLES), "--toolsets=refine"]:
        async with project.spawn(flag, env=notion if "refine" in flag else {}) as agent:
            # The toolsets have these tools' arguments.
            found[flag] = await _offered(agent.client) | {"tools": await agent.tool_names()}
    return found


async def focus_mode(project):
    async def list_again(_message):
        """The server holds a reply back until the client has fetched the changed list."""
        group.start_soon(agent.tool_names)

    async with project.spawn("--focus", message_handler=list_again) as agent, anyio.create_task_group() as group:
        found = {"at the start": await _tools(agent.client)}
        for context in ("task", "notes", "queues", "refine"):
            await agent.call("start_task", workflow=context)
            found[context] = await _tools(agent.client)
            if context == "notes":
                await agent.call("notes_open_tagging", note_id="session-length")
                found["tagging"] = await _tools(agent.client)
            await agent.call("cancel_task")
    return found


async def commands(_project):
    return {"taskflow": _command(main.main), "taskflow-mcp": _command(serve.main)}


async def python(_project):
    members = {"Toolset": extend.Toolset, "Toolset.tool": extend.Toolset().tool}
    members |= {"Toolset.add_context": extend.Toolset().add_context}
    members |= {"Call.progress": extend.Call.progress, "Call.log": extend.Call.log}
    return {"names": list(extend.__all__), "signatures": {name: _signature(f) for name, f in members.items()}}


async def command_output(project):
    # The store has a stale plan, and no client is set up.
    statuses = {"check": 1, "doctor": 1}
    return {
        line: _keys(json.loads(project.cli(*line.split(), "--json", status=statuses.get(line, 0))))
        for line in READING_COMMANDS
    }


async def tool_output(project):
    async with project.connect("all") as agent:
        return {tool: _keys(await agent.data(tool, **arguments)) for tool, arguments in READING_TOOLS.items()}


async def board(project):
    with running(project) as started:
        routes = {}
        for route in ROUTES:
            with started.http.stream("GET", route) as response:
                routes[route] = f"{response.status_code} {response.headers['content-type'].partition(';')[0]}"
        return {"routes": routes, "sync": _keys(started.sync())}


READERS = {
    read.__name__: read
    for read in (toolsets, server_modes, focus_mode, commands, python, command_output, tool_output, board)
}


async def collect(project):
    found = {name: await read(project) for name, read in READERS.items()}
    return found | {"config": dict(_settings(tomllib.loads(project.text("config.toml")))), "environment": VARIABLES}


def breaches(old, new, path=""):
    """Each way in which `new` fails a program written for `old`. Additions are none, unless they are required."""
    if isinstance(old, list):
        yield from (f"{path}: {name} is gone" for name in old if name not in new)
    elif not isinstance(old, dict):
        if old != new:
            yield f"{path}: {old} became {new}"
    else:
        yield from (f"{path}: {n} is now required" for n in new.get("required", []) if n not in old.get("required", []))
        if "enum" in new and "enum" not in old:
            yield f"{path}: now takes only {new['enum']}"
        for bound, widest in (("minimum", min), ("maximum", max)):
            if bound in new and (bound not in old or widest(old[bound], new[bound]) != new[bound]):
                yield f"{path}: the {bound} is now {new[bound]}"
        for key, value in old.items():
            if key in ("required", "minimum", "maximum") or (key == "enum" and key not in new):
                continue
            yield from breaches(value, new[key], f"{path}/{key}") if key in new else [f"{path}: {key} is gone"]


async def _offered(client):
    templates = (await client.list_resource_templates()).resource_templates
    return {
        "tools": await _tools(client),
        "prompts": {
            prompt.name: {
                "arguments": [argument.name for argument in prompt.arguments or []],
                "required": [argument.name for argument in prompt.arguments or [] if argument.required],
            }
            for prompt in (await client.list_prompts()).prompts
        },
        "resources": [str(resource.uri) for resource in (await client.list_resources()).resources],
        "templates": [template.uri_template for template in templates],
    }


async def _tools(client):
    return {tool.name: _schema(tool.input_schema) for tool in (await client.list_tools()).tools}


def _schema(schema):
    kept = {key: schema[key] for key in ("type", "enum", "required", "minimum", "maximum") if key in schema}
    if "items" in schema:
        kept["items"] = _schema(schema["items"])
    if "properties" in schema:
        kept["properties"] = {name: _schema(each) for name, each in schema["properties"].items()}
    return kept


def _command(command):
    """An argument goes by its position, since its name is never typed."""
    context = click.Context(command, **command.context_settings)
    parameters = command.get_params(context)
    arguments = (each for each in parameters if isinstance(each, click.Argument))
    named = {f"argument {number}": each for number, each in enumerate(arguments, 1)}
    named |= {flag: each for each in parameters if isinstance(each, click.Option) for flag in sorted(each.opts)}
    found = {
        "parameters": {name: _parameter(each) for name, each in named.items()},
        "required": [name for name, each in named.items() if each.required],
    }
    if isinstance(command, click.Group):
        found["commands"] = {n: _command(command.get_command(context, n)) for n in command.list_commands(context)}
    return found


def _parameter(parameter):
    kind = parameter.type
    if getattr(parameter, "is_flag", False):
        return {"type": "flag"}
    found = {"type": "integer" if isinstance(kind, click.types.IntParamType) else "string"}
    if isinstance(kind, click.Choice):
        found["enum"] = [str(choice) for choice in kind.choices]
    if isinstance(kind, click.IntRange):
        found |= {key: bound for key, bound in (("minimum", kind.min), ("maximum", kind.max)) if bound is not None}
    if isinstance(parameter.default, str | int):
        found["default"] = str(parameter.default)
    if parameter.multiple:
        found["repeatable"] = True
    if parameter.nargs != 1:
        found["values"] = parameter.nargs
    return found


def _signature(function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    found = {"positions": {}, "keywords": [], "defaults": {}, "required": []}
    for position, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            found[each.kind.description] = True
            continue
        if each.kind is not each.KEYWORD_ONLY:
            found["positions"][each.name] = position
        if each.kind is not each.POSITIONAL_ONLY:
            found["keywords"].append(each.name)
        if each.default is each.empty:
            found["required"].append(each.name)
        else:
            found["defaults"][each.name] = repr(each.default)
    return found


def _keys(data):
    """Each path in the JSON with its type, as in `[].tags[]: string`."""

    def walk(value, path):
        if isinstance(value, dict):
            for key, each in value.items():
                # What the log repeats of a call is no key of the command's.
                yield from walk({} if key == "arguments" else each, f"{path}.{key}")
        elif isinstance(value, list):
            for each in value:
                yield from walk(each, f"{path}[]")
        yield path or "."
        if kind := {str: "string", bool: "boolean", int: "number", float: "number"}.get(type(value)):
            yield f"{path}: {kind}"

    return sorted(set(walk(data, "")))


def _settings(table, prefix=""):
    for key, value in table.items():
        yield from _settings(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
