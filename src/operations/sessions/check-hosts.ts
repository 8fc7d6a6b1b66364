import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Bus } from "../../bus/layout.ts";
import type { Finding } from "../../bus/upkeep/finding.ts";
import type { Upkeep } from "../../bus/upkeep/upkeep.ts";
import { HOW_TO_JOIN_BUSES, otherBuses } from "../../config/other-buses.ts";
import { findHomeBus } from "../../config/which-bus.ts";
import { explain } from "../../errors.ts";
import type { Host, Plan } from "../../sessions/host.ts";
import { isLive } from "../../sessions/presence.ts";
import { allSeats } from "../../sessions/seats/seats.ts";
import { checkCommitGuard } from "../../sessions/setup/commit-hook.ts";
import { missingSettings } from "../../sessions/setup/config-file.ts";
import { configuredServer, isConfigured } from "../../sessions/setup/configure.ts";
import { withoutHooks } from "../../sessions/setup/one-set-of-hooks.ts";
import { recordedHosts } from "../../sessions/setup/requested-hosts.ts";
import { placeFiles } from "../../sessions/setup/targets.ts";
import { untrusted } from "../../sessions/setup/trust.ts";
import { exists } from "../../system/files.ts";
import { locate } from "../../system/programs.ts";
import { oneLine } from "../../text.ts";
import { loadHosts } from "../../vendors/table.ts";
import { hasUsersHooks } from "./setup-apply.ts";
import { globalPlan, planFor, programForHosts } from "./setup-plan.ts";

/** Follows each configured host from its files to a running server. */
async function checkHosts(bus: Bus, cwd: string): Promise<Finding[]> {
  const program = programForHosts();
  const asked = (on: Bus | undefined) =>
    on ? recordedHosts(on).map(({ host, folder }) => ({ host, folder: resolve(on.root, folder) })) : [];
  const recorded = [...(bus.isHome ? [] : asked(bus)), ...asked(findHomeBus())];
  const global = globalPlan();
  const folders = new Set([realpathSync.native(cwd), bus.root, ...recorded.map(({ folder }) => folder).filter(exists)]);
  folders.delete(global.folder);
  const inProjects = [...folders].map((folder) => planFor(bus.root, folder, program));
  let serverProblem: string | false | undefined;
  const probe = (): string | false => (serverProblem ??= probeServer(program, bus));
  const findings = (await loadHosts()).flatMap((host) =>
    [...(bus.isHome ? [] : inProjects), global].flatMap((plan) => {
      const wasAsked = recorded.some((entry) => entry.host === host.id && entry.folder === plan.folder);
      return wasAsked || (!plan.isGlobal && isConfigured(host, plan)) ? checkHost(host, plan, probe) : [];
    }),
  );
  findings.push(...inProjects.flatMap(checkCommitGuard));
  for (const seat of allSeats(bus))
    if (seat.doorbell === "failed" && isLive(bus, seat))
      findings.push({
        status: "warn",
        detail: `The doorbell of ${oneLine(seat.name)} did not work, so it sees mail only when it is next prompted.`,
        cure: "Update its host and restart it, or have it wait with recv.",
      });
  const distinct = [...new Map(findings.map((finding) => [finding.detail, finding])).values()];
  return distinct.length > 0
    ? distinct
    : [{ status: "ok", detail: "No agent host is set up here; agent-bus setup does that." }];
}

function checkHost(host: Host, ours: Plan, probe: () => string | false): Finding {
  const cure = ours.isGlobal
    ? `Run: agent-bus setup --global ${host.id}`
    : `In ${oneLine(ours.folder)}, run: agent-bus setup ${host.id}`;
  const fault = (detail: string): Finding => ({ status: "fault", detail: `${host.title}: ${detail}`, cure });
  try {
    const words = configuredServer(placeFiles(host.files, ours, true)) ?? [];
    const [command = ours.program[0], ...args] = words.slice(0, Math.max(0, words.lastIndexOf("mcp")));
    const plan: Plan = words.includes("mcp") ? { ...ours, program: [command, ...args] } : ours;
    const needsNoHooks = !plan.isGlobal && hasUsersHooks(host);
    const placed = placeFiles(host.files, plan, true).map((target) => (needsNoHooks ? withoutHooks(target) : target));
    const lacks = placed.flatMap((target) => {
      const missing = target.isUnwanted ? [] : missingSettings(target);
      return missing.length > 0 ? `${oneLine(target.path)} lacks ${missing.join(", ")}` : [];
    });
    if (lacks.length > 0) return fault(`${lacks.join("; ")}.`);
    const gone = locate(command) ? args.find((arg) => isAbsolute(arg) && !exists(arg)) : command;
    if (gone) return fault(`its config starts ${oneLine(gone)}, which is not there.`);
    // A cloned repository may name any program, so none but our own is run.
    if (!isDeepStrictEqual(plan.program, ours.program))
      return {
        status: "warn",
        detail: `${host.title} starts ${oneLine(plan.program.join(" "))}, not this program.`,
        cure,
      };
    const problem = probe();
    if (problem) return fault(`its MCP server did not start: ${problem}`);
    const last = placed.at(-1);
    const waiting = untrusted(host, plan, (last?.isUnwanted ? last.usersPath : last?.path) ?? "");
    if (waiting)
      return {
        status: "warn",
        detail: `${host.title} ${waiting}.`,
        cure: `Start it${plan.isGlobal ? "" : ` in ${oneLine(plan.folder)}`} and answer its prompts.`,
      };
    return {
      status: "ok",
      detail: `${host.title} has its hooks and a server that answers (${oneLine(placed[0]?.path ?? "")}).`,
    };
  } catch (error) {
    return fault(explain(error).message);
  }
}

/** With no `initialized` notice and no tool call, the server takes no seat. */
function probeServer([command, ...args]: Plan["program"], bus: Bus): string | false {
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "doctor", version: "1" } };
  const requests = [{ method: "initialize", params }, { method: "tools/list" }];
  const input = requests.map((request, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`).join("");
  const { stdout, stderr, error } = spawnSync(command, [...args, "mcp"], {
    cwd: bus.root,
    input,
    encoding: "utf8",
    timeout: 30_000,
  });
  return !stdout?.includes('"name":"recv"') && oneLine(error?.message ?? (stderr.trim() || "it listed no tools."));
}

/** Keeping projects apart is no fault. But it is the usual reason why two agents cannot see each other. */
function checkOtherBuses(bus: Bus): Finding[] {
  const others = otherBuses(bus.root);
  if (others.length === 0) return [];
  const few = (items: string[], joiner: string): string =>
    [...items.slice(0, 5), ...(items.length > 5 ? [`and ${items.length - 5} more`] : [])].join(joiner);
  const places = others.map(({ root, names }) => `${few(names, ", ")} in ${root}`);
  return [
    { status: "ok", detail: `Out of reach, on your other buses: ${few(places, "; ")}.`, cure: HOW_TO_JOIN_BUSES },
  ];
}

export const hostUpkeep: Upkeep = { checks: { hosts: checkHosts, buses: checkOtherBuses } };
