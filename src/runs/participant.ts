// A run on a bus: it joins as each turn begins, and reports to its parent and leaves as the turn ends.
import { resolve } from "node:path";
import { type Bus, participantPath } from "../bus/layout.ts";
import { findId, newId } from "../bus/mail/ids.ts";
import { pendingAsks } from "../bus/mail/open-asks.ts";
import { countUnread } from "../bus/mail/unread.ts";
import { leave } from "../bus/participants/ending.ts";
import { findParticipant, join, personsAddress } from "../bus/participants/participants.ts";
import { updateState } from "../bus/participants/state.ts";
import { logFailure } from "../config/failure-log.ts";
import { openBus } from "../config/which-bus.ts";
import { isInTree, removeFile } from "../disk/disk.ts";
import { replaceUnflushed } from "../disk/publish.ts";
import { readObject, readText } from "../disk/read.ts";
import { bestEffort, resultOrError } from "../errors.ts";
import { exists, pathOf } from "../system/files.ts";
import { thisProgram } from "../system/this-program.ts";
import { firstLine, plural, shorten } from "../text.ts";
import { whyNotEdit } from "./edit-refusal.ts";
import { PARENT_VARIABLE, RUN_VARIABLE } from "./environment.ts";
import { readAnswer } from "./output.ts";
import {
  clearUnsent,
  hasUnsentReply,
  type Outgoing,
  planNotices,
  readUnsent,
  saveUnsent,
  sendOutgoing,
} from "./replies.ts";
import { isRunning, lastTurn, type Run, type RunEnvironment, statusOf } from "./run.ts";
import { readRun, runPaths, type Store, withRunLock } from "./store.ts";
import { markAnswerSent } from "./unread-answer.ts";
import { describeWorktree } from "./worktree/changes.ts";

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
  // Nothing is flushed, since a power cut ends the run as well.
  const opened = openBus(root);
  const bus = { ...opened, disk: { ...opened.disk, durable: false } };
  // A power cut may also have torn what an earlier turn wrote here.
  if (run.turns.length > 1) {
    for (const file of ["profile.json", "state.json"]) {
      const path = participantPath(bus, run.id, file);
      if (isInTree(bus.disk, path) && !readObject(path)) removeFile(path);
    }
  }
  join(bus, run.id, {
    kind: "run",
    role: `${run.agent} run${parent ? ` for ${parent}` : ""}`,
    folder: run.cwd,
    parent,
  });
  updateState(bus, run.id, { phase: "working", now: firstLine(lastTurn(run).title) });
}

/** A run ends whatever has become of its bus, so nothing here may fail it. What cannot be sent now is kept. */
export function leaveAndReport(store: Store, run: Run): void {
  const { id, bus: place } = run;
  if (!place) return;
  const { parent } = place;
  const attempt = <T>(step: () => T): T | undefined => {
    const result = resultOrError(step);
    if (!(result instanceof Error)) return result;
    if (exists(place.root)) logFailure("ending a run", result, { bus: place.root, who: id });
    return undefined;
  };
  // Nothing is kept for a later try until the report is put together, so a read that fails is repeated once.
  const read = <T>(step: () => T): T | undefined => attempt(step) ?? attempt(step);
  const bus = read(() => openBus(place.root));
  if (!bus) return;
  const unanswered = `${id} ended without an answer. To go on with it: agent-bus agents send ${id} PROMPT`;
  const outgoing = [
    parent && read(() => reportOf(store, bus, run, parent)),
    read(() => planNotices(bus, pendingAsks(bus, id).to_me, "unanswered", unanswered, cancellationMeta(bus, run))),
  ].filter((each) => typeof each === "object");
  attempt(() => leaveAndSend(store, bus, run, outgoing, true));
}

/** Tries again what a run's end could not do, such as on a full disk. Throws while it still cannot be done. */
export function sendUnsentReport(store: Store, id: string): void {
  if (!hasUnsentReply(store, id)) return;
  withRunLock(store, id, () => {
    const [unsent, run] = [readUnsent(store, id), readRun(store, id)];
    if (unsent && run?.bus) leaveAndSend(store, openBus(unsent.root), run, [], !isRunning(run));
  });
}

function leaveAndSend(store: Store, bus: Bus, run: Run, outgoing: readonly Outgoing[], hasEnded: boolean): void {
  const { id } = run;
  // First, so that its holds are free by the time that its parent hears.
  const left = hasEnded && findParticipant(bus, id) ? resultOrError(() => leave(bus, id)) : undefined;
  const all = [...(readUnsent(store, id)?.outgoing ?? []), ...outgoing];
  const sending = sendOutgoing(bus, id, all);
  const report = all.findLast(({ meta }) => meta.run === id);
  if (hasEnded && report && !sending.undelivered.has(report)) markAnswerSent(store, run, MAX_REPORT_BYTES);
  for (const refusal of sending.refusals) logFailure("ending a run", refusal, { bus: bus.root, who: id });
  const failure = left instanceof Error ? left : sending.failure;
  if (failure) {
    saveUnsent(store, id, bus.root, sending.unsent);
    throw failure;
  }
  clearUnsent(store, id);
}

/** The same for each try at ending one turn, so that a supervisor which is killed as it reports causes no second report. */
function reportId(store: Store, bus: Bus, run: Run): string {
  const inStore = pathOf(runPaths(store, run.id).turn, "report-id");
  const onBus = participantPath(bus, run.id, `report-id-${run.turns.length}`);
  const known = findId(readText(inStore) ?? "") ?? findId(readText(onBus) ?? "");
  if (known) return known;
  const id = newId();
  // The store's disk may be full while the bus takes mail.
  if (resultOrError(() => replaceUnflushed(store, inStore, id)) instanceof Error)
    bestEffort(() => replaceUnflushed(bus.disk, onBus, id));
  return id;
}

/** Says who cancelled the run. What the person has stopped must not start another turn. */
export function cancellationMeta(bus: Bus, run: Run): { cancelled_by?: string; wake?: false } {
  const by = lastTurn(run).ending?.cancelledBy;
  if (!by) return {};
  return by.isPerson
    ? { cancelled_by: by.name ?? personsAddress(bus), wake: false }
    : { cancelled_by: by.name ?? "an agent" };
}

function reportOf(store: Store, bus: Bus, run: Run, parent: string): Outgoing {
  const [status, { title, ending }] = [statusOf(run), lastTurn(run)];
  const { text, textFile } = readAnswer(store, run, MAX_REPORT_BYTES);
  const unread = countUnread(bus, run.id);
  const by = ending?.cancelledBy;
  const parts = [
    by?.isPerson && "The person cancelled this run. Do not start it again unless they ask.",
    text.trim(),
    textFile && `The whole text is in ${textFile}`,
    ending?.error,
    ending?.denied && `Denied: ${ending.denied.join("; ")}`,
    run.worktree && describeWorktree({ ...run.worktree, ...ending?.changes }),
    unread > 0 && `It left ${plural(unread, "message")} unread.`,
  ];
  return {
    subject: `${run.agent} run ${status}: ${shorten(firstLine(title), 100)}`,
    text: parts.filter(Boolean).join("\n\n"),
    meta: {
      run: run.id,
      status,
      hops: run.hops,
      ...(run.permission === "read-only" && { permission: run.permission }),
      ...cancellationMeta(bus, run),
    },
    replies: [{ id: reportId(store, bus, run), to: parent }],
  };
}
