// Sleeping agents pass work along chains, while their wakers, supervisors and agents are killed.
// Each chain has a bus of its own and is only looked at through its files, so that nothing restarts it by accident.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ensureParticipant, initBus } from "../../src/index.ts";
import { sleep } from "../../src/sleep.ts";
import { listNames } from "../../src/system/files.ts";
import { removeIfSound, type StressResult } from "./result.ts";

const AGENTS = Array.from({ length: 4 }, (_, index) => `agent${index}`);
const LOOK_MS = 50;
/** A chain gets one kill for this many looks, on average. */
const LOOKS_PER_KILL = 14;
/** A chain that has processes and makes no step for this long has stalled too. */
const STEP_MS = 120_000;

type Role = "waker" | "supervisor" | "agent" | "other";

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

const lines = (path: string): string[] => readOrEmpty(path).split("\n").filter(Boolean);
const readJson = (path: string) => JSON.parse(readOrEmpty(path) || "{}");

/** One chain: a bus, and a user's home that marks every process started for it. */
class Chain {
  readonly root: string;
  private readonly home: string;
  private readonly command: readonly string[];
  private readonly steps: number;
  private strangers = new Set<string>();

  constructor(folder: string, command: readonly string[], steps: number) {
    [this.root, this.home, this.command, this.steps] = [join(folder, "bus"), join(folder, "home"), command, steps];
    for (const path of [this.home, this.notes("prompts"), this.notes("passed")]) mkdirSync(path, { recursive: true });
    initBus(this.root);
    for (const name of ["starter", ...AGENTS]) ensureParticipant(this.root, name);
    const env = { AGENTS: String(AGENTS.length), STEPS: String(steps) };
    const args = [join(import.meta.dirname, "chain-agent.sh"), ...command];
    const bindings = AGENTS.map((name) => ({ bus: this.root, name, agent: "link", cwd: this.root }));
    const agents = { descriptors: [{ id: "link", command: { executable: "bash", args, env } }], graceMs: 200 };
    const wake = { bindings, maxHops: 1_000, maxPerHour: 10_000 };
    writeFileSync(join(this.home, "config.json"), JSON.stringify({ agents, wake }));
  }

  notes(...parts: string[]): string {
    return join(this.root, "notes", ...parts);
  }

  async asStarter(...args: string[]): Promise<void> {
    const [program = "", ...first] = this.command;
    const env = { PATH: process.env.PATH, HOME: this.home, AGENT_BUS_HOME: this.home };
    await promisify(execFile)(program, [...first, ...args, "--peer", "starter"], { cwd: this.root, env });
  }

  get passed(): number {
    return listNames(this.notes("passed")).length;
  }

  get isDone(): boolean {
    return existsSync(this.notes("passed", String(this.steps)));
  }

  processes(): { pid: number; role: Role }[] {
    // A standby that has taken over has the lock, and the command line that it began with.
    const wakers = AGENTS.map((name) => readJson(join(this.root, ".agent-bus/participants", name, "waker")).pid);
    const strangers = new Set<string>();
    const found = listNames("/proc").flatMap((pid) => {
      if (!/^\d+$/.test(pid)) return [];
      const environment = this.strangers.has(pid) ? "known" : readOrEmpty(`/proc/${pid}/environ`);
      if (!environment.split("\0").includes(`AGENT_BUS_HOME=${this.home}`)) {
        // It is empty for a moment as a program starts.
        if (environment) strangers.add(pid);
        return [];
      }
      const args = readOrEmpty(`/proc/${pid}/cmdline`).split("\0");
      const internal = args.includes("__run") && args[args.indexOf("__run") + 1];
      const isWaker = internal === "wake" || wakers.includes(Number(pid));
      const isAgent = args[1]?.endsWith("chain-agent.sh");
      const role: Role = isWaker ? "waker" : internal === "supervise" ? "supervisor" : isAgent ? "agent" : "other";
      return [{ pid: Number(pid), role }];
    });
    this.strangers = strangers;
    return found;
  }

  /** Every message that reached a mailbox. */
  mail(): { id: string; kind: string; in_reply_to: string | null; meta?: { notice?: string } }[] {
    return ["starter", ...AGENTS].flatMap((name) =>
      ["inbox", "archive"]
        .map((box) => join(this.root, ".agent-bus/participants", name, box))
        .flatMap((box) => listNames(box).map((file) => readJson(join(box, file)))),
    );
  }

  /** The status of each run, by its id. */
  runs(): Map<string, string | undefined> {
    const ids = listNames(join(this.home, "runs")).filter((id) => existsSync(join(this.home, "runs", id, "run.json")));
    return new Map(ids.map((id) => [id, readJson(join(this.home, "runs", id, "run.json")).turns[0].ending?.status]));
  }
}

function kill(pid: number): boolean {
  try {
    return process.kill(pid, "SIGKILL");
  } catch {
    return false;
  }
}

/** Kills at random until the chain has no process left. False when it hangs instead. */
async function killUntilQuiet(chain: Chain, count: (what: string) => void): Promise<boolean> {
  for (let [quietLooks, passed, since] = [0, 0, Date.now()]; quietLooks < 10; await sleep(LOOK_MS)) {
    const processes = chain.processes();
    quietLooks = processes.length > 0 ? 0 : quietLooks + 1;
    if (chain.passed > passed) [passed, since] = [chain.passed, Date.now()];
    if (Date.now() - since > STEP_MS) {
      for (let left = processes; left.length > 0; left = chain.processes()) for (const { pid } of left) kill(pid);
      return false;
    }
    const victims = processes.filter(({ role }) => role !== "other");
    const victim = victims[Math.floor(Math.random() * victims.length)];
    if (victim && Math.random() < 1 / LOOKS_PER_KILL && kill(victim.pid)) count(`${victim.role}s killed`);
  }
  return true;
}

/** Runs chains of `steps` steps, `atOnce` at a time, until there have been `wakes` wakes. `command` is agent-bus. */
export async function stressWakes(command: readonly string[], wakes: number, steps = 25, atOnce = 3) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "agent-bus-stress-")));
  const started = Date.now();
  const zeros = (...labels: string[]) => Object.fromEntries(labels.map((label) => [label, 0]));
  const figures = zeros("chains", "wakes", "asks", "wakers killed", "supervisors killed", "agents killed");
  const faults = zeros(
    "asks with neither an answer nor a notice",
    "mail in two runs at once",
    "mail run again after its run completed",
    "chains that stalled",
  );
  const details: string[] = [];
  const count = (label: string, by = 1): void => {
    figures[label] = (figures[label] ?? 0) + by;
  };

  async function runChain(): Promise<void> {
    count("chains");
    const chain = new Chain(join(folder, String(figures.chains)), command, steps);
    const blame = (label: string, cases: readonly string[]): void => {
      faults[label] = (faults[label] ?? 0) + cases.length;
      details.push(...cases.map((each) => `${label}, in ${chain.root}: ${each}`));
    };
    await chain.asStarter("wake");
    await chain.asStarter("ask", "agent0", "-s", "step 1");
    let isQuiet = await killUntilQuiet(chain, count);
    // The starter is awake, so a failed first run is its own to repeat, once it has been told.
    const starterMail = (): number => listNames(join(chain.root, ".agent-bus/participants/starter/inbox")).length;
    for (let told = 0; isQuiet && chain.passed === 0 && starterMail() > told; ) {
      told = starterMail();
      await chain.asStarter("send", "agent0", "-s", "try again");
      isQuiet = await killUntilQuiet(chain, count);
    }
    const [mail, runs] = [chain.mail(), chain.runs()];
    const asks = mail.filter(({ kind }) => kind === "ask").map(({ id }) => id);
    const settled = new Set(
      mail.filter((each) => each.kind === "answer" || each.meta?.notice).map((each) => each.in_reply_to),
    );
    const wasRepeated = (id: string): boolean =>
      lines(chain.notes("prompts", id))
        .slice(0, -1)
        .some((line) => runs.get(line.split(" ")[0] ?? "") === "completed");
    count("wakes", runs.size);
    count("asks", asks.length);
    count("asks answered", mail.filter(({ kind }) => kind === "answer").length);
    count("notices", mail.filter(({ meta }) => meta?.notice).length);
    blame(
      "asks with neither an answer nor a notice",
      asks.filter((id) => !settled.has(id)),
    );
    blame("mail in two runs at once", lines(chain.notes("overlaps")));
    blame("mail run again after its run completed", listNames(chain.notes("prompts")).filter(wasRepeated));
    blame("chains that stalled", isQuiet && chain.isDone ? [] : [`after step ${chain.passed}`]);
    if (process.stderr.isTTY) process.stderr.write(`\r${figures.wakes} wakes`);
  }

  await Promise.all(
    Array.from({ length: atOnce }, async () => {
      while ((figures.wakes ?? 0) < wakes && details.length < 5) await runChain();
    }),
  );
  count("seconds", Math.round((Date.now() - started) / 1_000));
  return removeIfSound({ figures, faults, details, folder } satisfies StressResult);
}
