// A run on a bus: it joins as each turn begins, and reports to its parent and leaves as the turn ends.
import { resolve } from "node:path";
import type { Bus } from "../bus/layout.ts";
import { pendingAsks } from "../bus/mail/open-asks.ts";
import { announce } from "../bus/mail/send.ts";
import { countUnread } from "../bus/mail/unread.ts";
import { leave } from "../bus/participants/ending.ts";
import { join } from "../bus/participants/participants.ts";
import { updateState } from "../bus/participants/state.ts";
import { openBus } from "../config/which-bus.ts";
import { bestEffort, resultOrError } from "../errors.ts";
import { thisProgram } from "../system/this-program.ts";
import { oneLine, plural, shorten } from "../text.ts";
import { whyNotEdit } from "./edit-refusal.ts";
import { PARENT_VARIABLE, RUN_VARIABLE } from "./environment.ts";
import { readAnswer } from "./output.ts";
import { notify } from "./replies.ts";
import { lastTurn, type Run, type RunEnvironment, statusOf } from "./run.ts";
import type { Store } from "./store.ts";
import { describeWorktree } from "./worktree.ts";

/** Where the config and the run store are looked for. Some CLIs pass their MCP servers only the variables named. */
const PASSED_ON = ["AGENT_BUS_HOME", "AGENT_BUS_FSYNC", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "APPDATA", "LOCALAPPDATA"];
const MAX_REPORT_BYTES = 1024 * 1024;

/** What lets a run speak on a bus as `name`, through its tools or its shell. No host config is touched. */
export function busEnvironmentFor(
  bus: Bus,
  name: string,
  { id, hops }: Pick<Run, "id" | "hops">,
  parent?: string,
): RunEnvironment {
  const [command, ...args] = thisProgram();
  const env = {
    AGENT_BUS_ROOT: bus.root,
    AGENT_BUS_PEER: name,
    ...(parent && { [PARENT_VARIABLE]: parent }),
    ...(hops && { AGENT_BUS_HOPS: String(hops) }),
  };
  const passed = PASSED_ON.flatMap((key) => (process.env[key] ? [[key, process.env[key]]] : []));
  const serverEnv = { ...Object.fromEntries(passed), ...env, [RUN_VARIABLE]: id };
  return {
    env,
    mcpServers: [{ name: "agent-bus", command, args: [...args, "mcp"], env: serverEnv }],
    writableDirs: [bus.disk.dir],
  };
}

/** The run as a participant of `bus`, named after its id. */
export function onBus(run: Run, bus: Bus, parent: string | undefined): Run {
  return { ...run, ...busEnvironmentFor(bus, run.id, run, parent), bus: { root: bus.root, parent } };
}

/** A run in a folder that its CLI does not trust loads no edit hook, so its driver asks here. */
export function holdBlockingEdit({ env = {}, cwd }: Run, paths: readonly string[]): string | undefined {
  const { AGENT_BUS_ROOT: root, AGENT_BUS_PEER: name } = env;
  if (!root || !name) return undefined;
  const reason = resultOrError(() =>
    whyNotEdit(
      openBus(root),
      name,
      paths.map((path) => resolve(cwd, path)),
    ),
  );
  return reason instanceof Error ? undefined : reason;
}

export function joinBus(run: Run): void {
  if (!run.bus) return;
  const { root, parent } = run.bus;
  // The flushes are spared: a power cut ends the run as well.
  const opened = openBus(root);
  const bus = { ...opened, disk: { ...opened.disk, durable: false } };
  join(bus, run.id, {
    kind: "run",
    role: `${run.agent} run${parent ? ` for ${parent}` : ""}`,
    folder: run.cwd,
    parent,
  });
  updateState(bus, run.id, { phase: "working", now: lastTurn(run).title });
}

/** A run ends whatever has become of its bus, so nothing here may fail it. */
export function leaveAndReport(store: Store, run: Run): void {
  const { id, bus: place } = run;
  if (!place) return;
  bestEffort(() => {
    const bus = openBus(place.root);
    const asks = pendingAsks(bus, id).to_me;
    // First, so that its holds are free by the time that its parent hears.
    bestEffort(() => leave(bus, id));
    const { parent } = place;
    if (parent) bestEffort(() => announce(bus, id, parent, reportOf(store, bus, run)));
    notify(
      bus,
      id,
      asks,
      "unanswered",
      `${id} ended without an answer. To go on with it: agent-bus agents send ${id} PROMPT`,
    );
  });
}

function reportOf(store: Store, bus: Bus, run: Run) {
  const [status, { title, ending }] = [statusOf(run), lastTurn(run)];
  const { text, textFile } = readAnswer(store, run, MAX_REPORT_BYTES);
  const unread = countUnread(bus, run.id);
  const parts = [
    text.trim(),
    textFile && `The whole text is in ${textFile}`,
    ending?.error,
    ending?.denied && `Denied: ${ending.denied.join("; ")}`,
    run.worktree && describeWorktree({ ...run.worktree, ...ending?.changes }),
    unread > 0 && `It left ${plural(unread, "message")} unread.`,
  ];
  return {
    subject: `${run.agent} run ${status}: ${shorten(oneLine(title.split("\n", 1)[0] ?? ""), 100)}`,
    body: parts.filter(Boolean).join("\n\n"),
    meta: { run: run.id, status, ...(run.hops && { hops: run.hops }) },
  };
}
