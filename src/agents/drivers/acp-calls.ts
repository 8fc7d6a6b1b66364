import { realpathSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import type { RequestPermissionRequest, RequestPermissionResponse, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { isWithin, upward } from "../../bus/checkout.ts";
import { unless } from "../../errors.ts";
import type { Harness, Turn } from "../types.ts";
import { textOf } from "./frames.ts";

const LOOKING = ["read", "search", "think"];
const EDITING = ["edit", "delete", "move"];

/** Turns an ACP agent's tool calls into events, and answers its requests for permission. */
export class AcpCalls {
  refusedAny = false;
  private readonly turn: Turn;
  private readonly harness: Harness;
  /** Agents repeat a call's frames and fill in its fields by and by. */
  private readonly open = new Map<string, { call: ToolCallUpdate; announced: boolean }>();

  constructor(turn: Turn, harness: Harness) {
    this.turn = turn;
    this.harness = harness;
  }

  update(change: ToolCallUpdate, mustAnnounce = false): ToolCallUpdate {
    const callId = change.toolCallId;
    const known = this.open.get(callId);
    const call = { ...known?.call, ...change };
    const ended = call.status === "completed" || call.status === "failed";
    const announced = known?.announced || mustAnnounce || ended || call.status === "in_progress";
    if (announced && !known?.announced) {
      const tool = call.kind && call.kind !== "other" ? call.kind : (call.title ?? "tool");
      this.harness.emit({ type: "tool_use", tool, callId, text: textOf(call.rawInput ?? call.title) });
    }
    this.open.set(callId, { call, announced });
    if (ended) {
      this.open.delete(callId);
      const text = textOf(change.content) || textOf(call.rawOutput);
      this.harness.emit({ type: "tool_result", callId, text, isError: call.status === "failed" || undefined });
    }
    return call;
  }

  decide({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    const call = this.update(toolCall, true);
    const allowed = this.allows(call);
    if (!allowed) {
      this.refusedAny = true;
      this.harness.denied(`${call.kind ?? "tool"} ${call.title ?? ""}`);
    }
    // Never "always", which agents save in the user's settings.
    const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }

  private allows({ kind, title, locations }: ToolCallUpdate): boolean {
    const { permission, mcpServers, cwd, writableDirs } = this.turn;
    if (permission === "full" || LOOKING.includes(kind ?? "")) return true;
    if (!kind || kind === "other") return mcpServers.some(({ name }) => isToolOf(name, title ?? ""));
    if (permission === "read-only" || !EDITING.includes(kind) || !locations?.length) return false;
    const folders = [cwd, ...writableDirs].map(followLinks);
    return locations.every(({ path }) => {
      const real = followLinks(resolve(cwd, path));
      // Whatever is written under .git, git will later run.
      return folders.some((folder) => isWithin(real, folder) && !relative(folder, real).split(sep).includes(".git"));
    });
  }
}

function isToolOf(server: string, title: string): boolean {
  const prefixes = [`${server}_`, `mcp_${server}_`, `mcp__${server}__`];
  return prefixes.some((prefix) => title.startsWith(prefix)) || title.endsWith(`(${server} MCP Server)`);
}

/** The real path of a file that may not exist yet. */
function followLinks(path: string): string {
  for (const existing of upward(path)) {
    const real = unless(["ENOENT", "ENOTDIR", "EACCES"], () => realpathSync.native(existing));
    if (real) return join(real, relative(existing, path));
  }
  return path;
}
