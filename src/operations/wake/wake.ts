import { resolve } from "node:path";
import * as v from "valibot";
import type { Bus } from "../../bus/layout.ts";
import { hasFlag, isWaking, setFlag } from "../../bus/mail/wake-flags.ts";
import { checkName, sameName } from "../../bus/participants/names.ts";
import { findParticipant, join, personsAddress, readProfile } from "../../bus/participants/participants.ts";
import { isPerson } from "../../bus/participants/person.ts";
import { type Config, readConfig } from "../../config/config.ts";
import { BusError, bestEffort } from "../../errors.ts";
import { PERMISSIONS } from "../../permission.ts";
import { checkAllowance } from "../../runs/allowance.ts";
import { maxTokensNote } from "../../runs/budget.ts";
import { findDescriptor } from "../../runs/descriptors.ts";
import {
  callingRun,
  checkAbilities,
  checkOutsidePrivateFolders,
  checkWord,
  chooseCwd,
  choosePermission,
} from "../../runs/policy.ts";
import { tokensOfWakes } from "../../runs/spending.ts";
import { programFor } from "../../runs/start.ts";
import { findStore } from "../../runs/store.ts";
import { isOnline } from "../../sessions/presence.ts";
import { didYouMean, oneLine, plural, quote } from "../../text.ts";
import { type Binding, bindingsOf, findBinding, namesThatLostBinding } from "../../wake/bindings.ts";
import { startDueWakes } from "../../wake/due.ts";
import { readLedger } from "../../wake/ledger.ts";
import { choice, text, toggle } from "../fields.ts";
import { type Context, defineOperation } from "../operation.ts";
import { requireCallerMay } from "../participants/who-may.ts";
import { allowanceFields } from "../runs/allowance.ts";
import { callerOf } from "../runs/caller.ts";
import { maxTokens } from "../runs/run.ts";
import { table } from "../text/table.ts";
import { age, next } from "../text/view.ts";

const Input = v.strictObject({
  name: v.optional(text("the participant; without one, every binding is listed")),
  agent: v.optional(text("the agent to start, an id from agents probe", { value: "AGENT" })),
  cwd: v.optional(text("the folder to run in; where the participant joined by default", { value: "DIR" })),
  permission: v.optional(choice(PERMISSIONS, "read-only (the default), edit or full", "LEVEL")),
  model: v.optional(text("the model, as the agent's CLI names it", { value: "MODEL" })),
  ...allowanceFields,
  maxTokens,
  remote: toggle("let senders on other machines (NAME@SITE) wake it too"),
  off: toggle("stop waking it"),
});
type Input = v.InferOutput<typeof Input>;

const refused = (message: string): BusError => new BusError("wake_refused", message);

/** The binding that was asked for, once it is clear that it could run. */
function planBinding(config: Config, typed: string, agent: string, input: Input, context: Context): Binding {
  const [bus, { agents }] = [context.bus(), config];
  const { permission: asked = "read-only", remote = false } = input;
  const isLimited = !context.grantsAnyWake;
  if (isLimited && (asked !== "read-only" || remote))
    throw refused(
      "The panel grants only read-only wakes by local senders. For more, run agent-bus wake in a terminal.",
    );
  const name = checkName(findParticipant(bus, typed) ?? typed, "participant");
  if (sameName(name, personsAddress(bus)) || isPerson(bus, name))
    throw refused(`${name} is a person, and mail starts no agent in a person's name. Choose another name.`);
  const { folder } = findParticipant(bus, name) ? readProfile(bus, name) : {};
  const own = folder === undefined ? context.cwd : resolve(bus.root, folder);
  const caller = { ...callerOf(context), ...(isLimited && { cwd: bus.root, roots: [bus.root, own] }) };
  const descriptor = findDescriptor(agents, agent);
  programFor(agents, descriptor);
  const permission = choosePermission(agents, asked, caller, undefined);
  checkAbilities(descriptor, permission, "spawn");
  if (input.allow?.length) requireCallerMay(context, "allow");
  const allowance = checkAllowance(descriptor, permission, input);
  const [cwd, model] = [chooseCwd(agents, input.cwd ?? own, caller), checkWord("model", input.model)];
  checkOutsidePrivateFolders(agents, descriptor, permission, cwd);
  return {
    bus: bus.root,
    name,
    agent: descriptor.id,
    cwd,
    permission,
    remote,
    model,
    maxTokens: input.maxTokens,
    ...allowance,
  };
}

async function change(config: Config, name: string, input: Input, context: Context): Promise<Config> {
  const bus = context.bus();
  if (callingRun(findStore(config.agents)))
    throw refused("Only the user can grant or end a wake, and this is a run. Say what is needed instead.");
  const { setBinding } = await import("../../wake/grant.ts");
  if (input.agent === undefined) {
    const lost = namesThatLostBinding(config, bus).find((each) => sameName(each, name));
    return setBinding(bus, lost ?? requireBinding(config, bus, name).name, undefined);
  }
  requireCallerMay(context, "grant-wake");
  const binding = planBinding(config, name, input.agent, input, context);
  join(bus, binding.name, findParticipant(bus, name) ? {} : { folder: binding.cwd });
  const changed = setBinding(bus, binding.name, binding);
  await startDueWakes(bus);
  return changed;
}

function requireBinding(config: Config, bus: Bus, name: string): Binding {
  const binding = findBinding(config, bus, name);
  if (binding) return binding;
  const names = bindingsOf(config, bus).map((each) => each.name);
  throw new BusError(
    "not_bound",
    `Nothing wakes ${quote(name)} on this bus.${didYouMean(name, names)} To allow it: agent-bus wake NAME --agent AGENT`,
  );
}

function describe(config: Config, bus: Bus, { bus: _, ...binding }: Binding, tokensOf: (name: string) => number) {
  const { name } = binding;
  // A binding that was typed into the config, or whose bus was made anew, has no flag yet.
  if (findParticipant(bus, name) && !hasFlag(bus, "bound", name)) bestEffort(() => setFlag(bus, "bound", name));
  const { runs, tokens, wakes, open, problem } = readLedger(findStore(config.agents), bus, name);
  // The ledger names a run before it exists.
  const last = wakes.at(open?.isStarting ? -2 : -1);
  const status = isWaking(bus, name) ? "waking" : isOnline(bus, name) ? "online" : "asleep";
  return {
    ...binding,
    status,
    runs,
    tokens: tokens + tokensOf(name),
    sessionId: last?.run,
    lastWokeAt: last && new Date(last.at).toISOString(),
    problem,
  };
}

export const wake = defineOperation({
  summary: "Let mail start an agent for a participant that is not running",
  examples: [
    "wake api --agent claude",
    "wake api --agent codex --permission edit --cwd ./api",
    "wake api --off",
    "wake",
  ],
  input: Input,
  positionals: ["name"],
  async run(input, context) {
    const bus = context.bus();
    const { name, agent, off, ...settings } = input;
    const hasSettings = Object.values(settings).some((value) => value !== undefined && value !== false);
    const changes = off || agent !== undefined || hasSettings;
    if (changes && name === undefined) throw new BusError("usage", "Name the participant: agent-bus wake NAME …");
    if (off && (agent !== undefined || hasSettings)) throw new BusError("usage", "--off takes no other flag.");
    if (hasSettings && agent === undefined) throw new BusError("usage", "--agent is missing: the agent to start.");
    const config = changes && name !== undefined ? await change(readConfig(), name, input, context) : readConfig();
    const bindings = name === undefined || changes ? bindingsOf(config, bus) : [requireBinding(config, bus, name)];
    const tokensOf = tokensOfWakes(findStore(config.agents), bus.root);
    const note = agent && maxTokensNote(config.agents, { agent, mode: "spawn", maxTokens: input.maxTokens });
    return { bindings: bindings.map((binding) => describe(config, bus, binding, tokensOf)), note };
  },
  *render({ bindings, note }, view, { name, agent, off }) {
    if (off) yield `${view.good("✓")} Mail no longer wakes ${view.name(oneLine(name ?? ""))}`;
    else if (agent) yield `${view.good("✓")} Mail now wakes ${view.name(oneLine(name ?? ""))} when it is not running`;
    else if (bindings.length === 0)
      yield next(view, "Mail wakes nobody on this bus. To allow it", "wake NAME --agent AGENT");
    if (note) yield view.warn(note);
    if (bindings.length === 0) return;
    yield table(
      bindings.map((each) => [
        view.name(each.name),
        each.status === "asleep" ? view.dim(each.status) : view.good(each.status),
        each.agent,
        [
          each.permission,
          each.remote && "remote",
          each.ask && "asks",
          ...(each.allow ?? []).map((command) => `allows ${oneLine(JSON.stringify(command))}`),
        ]
          .filter(Boolean)
          .join(", "),
        `${plural(each.runs, "run")}, ${plural(each.tokens, "token")}`,
        view.dim(age(each.lastWokeAt ?? null)),
        view.dim(oneLine(each.cwd)),
      ]),
    );
    for (const { problem } of bindings) if (problem) yield view.warn(`! ${oneLine(problem.replaceAll("\n", " "))}`);
  },
});
