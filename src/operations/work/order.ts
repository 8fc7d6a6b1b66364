import { readTasks } from "../../bus/tasks/list.ts";
import { type Config, MAX_DELAY_MS, readConfig } from "../../config/config.ts";
import { projectCommand } from "../../config/projects.ts";
import { BusError } from "../../errors.ts";
import type { Permission } from "../../permission.ts";
import { asksUs, checkAllowance } from "../../runs/allowance.ts";
import { findDescriptor } from "../../runs/descriptors.ts";
import { isPaused, PAUSED } from "../../runs/pause.ts";
import { callingRun, checkAbilities, checkDepth, checkWord, chooseCwd, choosePermission } from "../../runs/policy.ts";
import type { Allowance } from "../../runs/run.ts";
import { programFor } from "../../runs/start.ts";
import { findStore } from "../../runs/store.ts";
import { tasksOn } from "../../sessions/task-owners.ts";
import { findCheckout } from "../../system/git/checkout.ts";
import { isWithin } from "../../system/paths.ts";
import { shellWord } from "../../system/shell.ts";
import { quote } from "../../text.ts";
import { DEFAULT_BRANCH, OUR_BRANCHES, WorkBranch } from "../../work/branch.ts";
import type { Command, WorkOrder } from "../../work/order.ts";
import type { Context } from "../operation.ts";
import { requireCallerMay } from "../participants/who-may.ts";
import { callerOf } from "../runs/caller.ts";
import { speakerOrPerson } from "../tasks/caller.ts";

export const DEFAULT_ATTEMPTS = 3;

export interface WorkRequest extends Allowance {
  readonly agent: readonly string[];
  readonly jobs?: number | undefined;
  readonly check?: string | undefined;
  readonly prepare?: string | undefined;
  readonly review?: string | undefined;
  readonly attempts?: number | undefined;
  readonly branch?: string | undefined;
  readonly in_place?: boolean | undefined;
  readonly permission?: Permission | undefined;
  readonly model?: string | undefined;
  readonly maxTokens?: number | undefined;
  readonly timeout?: number | undefined;
}

const refused = (message: string): BusError => new BusError("work_refused", message);

/** Refuses whatever would meet every task, before any is taken. */
export function orderFor(request: WorkRequest, context: Context): WorkOrder {
  const whole = readConfig();
  const config = whole.agents;
  const parent = callingRun(findStore(config));
  // A run is known by its supervisor's record, whatever its variables say.
  const asker = parent ? { caller: () => "run" as const } : context;
  for (const act of ["check", "prepare"] as const) {
    if (request[act] !== undefined) requireCallerMay(asker, act);
    // An unset shell variable must not turn the check off without a word.
    if (request[act]?.trim() === "")
      throw new BusError("invalid_input", `--${act} is blank. Give a command; true does nothing.`);
  }
  if (request.allow?.length) requireCallerMay(asker, "allow");
  if (request.agent.length === 0)
    throw new BusError("invalid_input", "Name at least one agent. agents probe lists them.");
  const bus = context.bus();
  if (isPaused(bus.root)) throw new BusError("paused", PAUSED);
  const caller = callerOf(context);
  const depth = checkDepth(config, parent);
  const source = chooseCwd(config, context.cwd, caller);
  const permission = choosePermission(config, request.permission, caller, parent);
  const usable = (id: string, level: Permission): string => {
    const descriptor = findDescriptor(config, id);
    programFor(config, descriptor);
    checkAbilities(descriptor, level, "spawn");
    return descriptor.id;
  };
  const agents = [...new Set(request.agent.map((id) => usable(id, permission)))];
  const descriptors = agents.map((id) => findDescriptor(config, id));
  // The flags only add to what an agent may do, so one that cannot use them works as it would without.
  const asking = descriptors.filter(({ family }) => asksUs(family));
  const [allowance] = (asking.length > 0 ? asking : descriptors).map((each) =>
    checkAllowance(each, permission, request),
  );
  const branch = chooseBranch(request, source, context);
  const check = chooseCommand(whole, "check", request, source);
  const prepare = chooseCommand(whole, "prepare", request, source);
  if (caller.ceiling === "read-only" && (check || prepare))
    throw refused("A read-only session cannot start work that runs a check or prepare command. Ask the user to.");
  const me = speakerOrPerson(context);
  return {
    v: 1,
    root: bus.root,
    source,
    command: commandFor(request),
    branch,
    starter: me.name,
    lastTask: readTasks(tasksOn(bus)).records.at(-1)?.number ?? 0,
    agents,
    reviewer: request.review === undefined ? undefined : usable(request.review, "read-only"),
    jobs: Math.min(config.maxConcurrent, request.jobs ?? (branch ? Math.max(1, config.maxConcurrent - 1) : 1)),
    sparesSlot: request.jobs === undefined,
    attempts: request.attempts ?? DEFAULT_ATTEMPTS,
    check,
    prepare,
    permission,
    depth,
    hops: Math.max(me.hops, parent?.hops ?? 0),
    run: {
      ...allowance,
      maxTokens: request.maxTokens,
      model: checkWord("model", request.model),
      timeoutMs: request.timeout && Math.min(request.timeout, MAX_DELAY_MS),
    },
  };
}

function commandFor(request: WorkRequest): string {
  const { agent, check, prepare, review, branch, jobs, attempts, permission, allow, model, maxTokens, timeout } =
    request;
  const flags = {
    ...{ agent, check, prepare, review, branch, "in-place": request.in_place, jobs },
    attempts: attempts !== DEFAULT_ATTEMPTS && attempts,
    ...{ permission, allow, ask: request.ask, model, "max-tokens": maxTokens },
    timeout: timeout !== undefined && `${timeout / 1000}s`,
  };
  const words = Object.entries(flags).flatMap(([name, given]) =>
    [given].flat().flatMap((value) => {
      if (value === undefined || value === false) return [];
      return value === true ? `--${name}` : `--${name} ${shellWord(String(value))}`;
    }),
  );
  return ["agent-bus work", ...words].join(" ");
}

/** One from the config was written for its project's folder, wherever in that the work is started. */
function chooseCommand(
  config: Config,
  key: "check" | "prepare",
  request: WorkRequest,
  source: string,
): Command | undefined {
  const given = request[key];
  if (given) return { text: given, folder: source };
  const command = projectCommand(config, source, key);
  const top = findCheckout(source)?.top ?? source;
  return command && (isWithin(command.folder, top) ? command : { ...command, folder: top });
}

function chooseBranch({ in_place, branch, review }: WorkRequest, source: string, context: Context): string | undefined {
  if (in_place || !findCheckout(source)) {
    const [why, cure] = in_place
      ? ["With --in-place,", "--in-place"]
      : [`${source} is in no git repository, so`, "run git init and commit"];
    const unusable = (review !== undefined && "review") || (branch !== undefined && "branch");
    if (!unusable) return undefined;
    throw refused(`${why} runs work in the folder itself, with no ${unusable}. Leave --${unusable} out, or ${cure}.`);
  }
  const name = branch ?? DEFAULT_BRANCH;
  if (context.caller() !== "person" && !name.startsWith(OUR_BRANCHES))
    throw refused(
      `An agent's work goes to a branch under ${OUR_BRANCHES}, such as ${DEFAULT_BRANCH}, and not to ${quote(name)}.`,
    );
  new WorkBranch(source, name).check();
  return name;
}
