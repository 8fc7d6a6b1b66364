// Plays an agent CLI. Its prompt is a JSON list of frames to print, or for ACP a list of steps.
// It appends its arguments to args.jsonl, and whatever it is sent after the prompt to heard.jsonl.
// Over ACP it lists its calls in methods.jsonl, and $HELLO overrides its reply to initialize.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [family, ...args] = process.argv.slice(2);
if (family === "--version") {
  appendFileSync(`${process.env.HOME}/versions`, "asked\n");
  console.log("stand-in 1.2.3");
  process.exit(0);
}
appendFileSync("args.jsonl", `${JSON.stringify(args)}\n`);
const print = (frame) => console.log(typeof frame === "string" ? frame : JSON.stringify(frame));
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const hear = async () => JSON.parse((await lines.next()).value ?? process.exit(0));

async function play(steps, wrap = (frame) => frame) {
  for (const step of steps) {
    if (step === "listen") appendFileSync("heard.jsonl", `${JSON.stringify(await hear())}\n`);
    else if (step.sleep) await Bun.sleep(step.sleep);
    else if ("exit" in Object(step)) process.exit(step.exit);
    else print(wrap(step));
  }
}

if (family === "claude" && args.includes("--resume=lost")) {
  print({ type: "result", is_error: true, errors: ["No conversation found with session ID: lost"] });
} else if (family === "claude") {
  // On a bus, a request that sets up hooks comes first.
  const first = await hear();
  await play(JSON.parse((first.message ?? (await hear()).message).content));
} else if (family === "codex") await play(await hear());
else {
  for (;;) {
    const { id, method, params } = await hear();
    const rpc = (fields) => ({ jsonrpc: "2.0", ...fields });
    const update = (update) => rpc({ method: "session/update", params: { sessionId: "s1", update } });
    if (method === "session/load") {
      print(update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "replayed" } }));
    }
    appendFileSync("methods.jsonl", `${JSON.stringify(method)}\n`);
    const hello = {
      protocolVersion: 1,
      agentCapabilities: { loadSession: true },
      ...JSON.parse(process.env.HELLO ?? "{}"),
    };
    if (method === "session/set_model") print(rpc({ id, error: { code: -32601, message: "Method not found" } }));
    else if (method !== "session/prompt") print(rpc({ id, result: { ...hello, sessionId: "s1" } }));
    else {
      await play(JSON.parse(params.prompt[0].text), (step) => {
        if (step.sessionUpdate) return update(step);
        if (!step.toolCall) return rpc({ id, ...step });
        const options = ["allow_always", "reject_once", "allow_once"].map((kind) => ({
          kind,
          optionId: kind,
          name: kind,
        }));
        return rpc({ id: "ask", method: "session/request_permission", params: { sessionId: "s1", options, ...step } });
      });
    }
  }
}
process.exit(0);
