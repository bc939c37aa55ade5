import pytest
from mcp import MCPError
from support.roles import PROMPTS

pytestmark = pytest.mark.anyio


async def text_of(agent, prompt, **arguments):
    return "".join(message.content.text for message in (await agent.client.get_prompt(prompt, arguments)).messages)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_each_phase_has_a_prompt_that_takes_a_task_id_and_holds_its_state(project, mode):
    async with project.connect(mode=mode) as agent:
        await agent.prepare("auth/login", "Warm it at start")
        listed = {prompt.name: prompt.arguments for prompt in (await agent.client.list_prompts()).prompts}

        assert list(listed) == list(PROMPTS.values())
        for name, arguments in listed.items():
            assert [(argument.name, argument.required) for argument in arguments] == [("task_id", True)]
            text = await text_of(agent, name, task_id="auth/login")
            assert all(part in text for part in ("The cache is cold.", "Warm it at start", "missing, stop and say so"))


async def test_investigating_may_begin_a_task_but_the_prompt_writes_nothing(project, agent):
    assert "'login' is new" in await text_of(agent, "investigate", task_id="login")
    assert not project.store.exists()


@pytest.mark.parametrize(
    ("prompt", "arguments", "reason"),
    [
        ("plan", {"task_id": "logn"}, "Similar ids: 'login'"),
        ("plan", {}, "Missing argument 'task_id'"),
        ("investigate", {"task_id": "../out"}, "Invalid task id"),
        ("deploy", {"task_id": "login"}, "There are: 'investigate'"),
    ],
)
async def test_a_prompt_that_cannot_be_given_says_why(agent, prompt, arguments, reason):
    await agent.plan("login")

    with pytest.raises(MCPError, match=reason):
        await text_of(agent, prompt, **arguments)


async def test_every_prompt_can_be_fetched_with_opencodes_placeholder(project):
    async with project.connect("all") as agent:
        for prompt in (await agent.client.list_prompts()).prompts:
            arguments = {argument.name: f"${n}" for n, argument in enumerate(prompt.arguments, 1)}
            [message] = (await agent.client.get_prompt(prompt.name, arguments)).messages
            assert "'$1'" in message.content.text
