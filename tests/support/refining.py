"""What an agent does with the refine toolset."""


async def results(agent, **arguments):
    return (await agent.data("process_tasks", **arguments))["results"]


async def steps(agent, **arguments):
    """Those of the only task, by tag."""
    (entry,) = await results(agent, **arguments)
    return {step["tag"]: step for step in entry["steps"]}


async def do(agent, task_id, step):
    result = {step["argument"]: f"Result of {step['tag']}."} if "argument" in step else {}
    return await agent.data(step["tool"], task_id=task_id, remove_tags=step["remove_tags"], **result)


async def finish(agent, task_id, summary="Added the theme."):
    await agent.prepare(task_id, "Add the toggle", status="done")
    await agent.call("complete_task", task_id=task_id, summary=summary)


async def prompt(agent, name, task_id, **arguments):
    """Its text, and its images."""
    reply = await agent.client.get_prompt(name, {"task_id": task_id, **arguments})
    first, *images = (message.content for message in reply.messages)
    return first.text, images
