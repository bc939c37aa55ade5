// Passes OpenCode's events to `taskflow hook`, which makes every decision, and carries out its answers.
import { execFile } from "node:child_process"

const TASKFLOW = __TASKFLOW__
const TOOLS_BEFORE = __BEFORE__
const TOOLS_AFTER = __AFTER__

export const Taskflow = async ({ client, directory }) => {
  const sessions = new Map()

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, { id })
    return sessions.get(id)
  }

  // A sub-agent has a session of its own, below that of the conversation.
  async function conversationOf(id) {
    const known = session(id)
    if (!known.conversation) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID
      known.conversation = parent ? await conversationOf(parent) : id
    }
    return known.conversation
  }

  const isSubAgent = async (id) => (await conversationOf(id)) !== id

  function run(payload) {
    return new Promise((resolve, reject) => {
      const options = { cwd: directory, timeout: 60_000, windowsHide: true }
      const child = execFile(TASKFLOW, ["hook", "--client", "opencode"], options, (error, stdout, stderr) => {
        // As in other clients, status 2 denies: the hook could not decide on an edit.
        if (error?.code === 2) resolve(JSON.stringify({ deny: stderr }))
        else if (error) reject(error)
        else resolve(stdout)
      })
      child.stdin.on("error", () => {}) // The callback above reports why it didn't read.
      child.stdin.end(JSON.stringify(payload))
    })
  }

  // A hook that can't run holds nothing back, since a teammate may not have taskflow.
  async function hook(event, id, fields = {}) {
    try {
      const who = { conversation_id: await conversationOf(id), agent: session(id).agent }
      if (who.conversation_id !== id) who.agent_id = id
      return JSON.parse((await run({ event, directory, ...who, ...fields })) || "{}")
    } catch (error) {
      warn(error)
      return {}
    }
  }

  function warn(error) {
    const message = `The taskflow plug-in failed; run \`taskflow doctor\`. ${error.message}`
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
    client.app.log({ body: { service: "taskflow", level: "warn", message } }).catch(() => {})
  }

  // Returns the agent's new answer, if it was sent back.
  async function stop(id) {
    const state = session(id)
    const wasSentBack = state.wasSentBack
    state.wasSentBack = false
    const { send_back: text } = await hook("stop", id, { was_sent_back: wasSentBack })
    if (!text) return undefined
    state.wasSentBack = true
    // Without these, the session would fall back to the default agent and model.
    const body = { agent: state.agent, model: state.model, variant: state.variant, parts: [{ type: "text", text }] }
    const answer = await client.session.prompt({ path: { id }, body }).catch(warn)
    return textOf(answer?.data?.parts)
  }

  return {
    "chat.message": async ({ sessionID, variant }, { message }) => {
      Object.assign(session(sessionID), { agent: message.agent, model: message.model, variant, isCutShort: false })
      if (!(await isSubAgent(sessionID))) await hook("message", sessionID)
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID || (await isSubAgent(sessionID))) return
      const { context } = await (session(sessionID).brief ??= hook("start", sessionID))
      // Some providers accept only one system message.
      if (context) system.push([system.pop(), context].filter(Boolean).join("\n\n"))
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!(tool === "bash" ? args.command?.includes("taskflow") : TOOLS_BEFORE.test(tool))) return
      const { deny } = await hook("before-tool", sessionID, { tool, arguments: args })
      if (deny) throw new Error(deny)
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (TOOLS_AFTER.test(tool)) {
        await hook("after-tool", sessionID, { tool, arguments: args, reply: textOf(result?.content) })
      }
      const subAgent = tool === "task" && !result?.metadata?.background && result?.metadata?.sessionId
      if (subAgent && !session(subAgent).isCutShort) {
        const answer = await stop(subAgent)
        session(subAgent).wasSentBack = false
        if (answer) result.output += `\n\nAfter a reminder from taskflow, the sub-agent added:\n${answer}`
      }
    },

    event: async ({ event }) => {
      const id = event.properties?.sessionID
      if (!id) return
      if (event.type === "session.compacted") session(id).brief = undefined
      // That includes an interruption by the person, after which the agent must stay stopped.
      if (event.type === "session.error") Object.assign(session(id), { isCutShort: true, wasSentBack: false })
      if (event.type === "session.idle" && !session(id).isCutShort && !(await isSubAgent(id))) await stop(id)
    },
  }
}

const textOf = (parts) => (parts ?? []).map((part) => (part.type === "text" ? part.text : "")).join("")
