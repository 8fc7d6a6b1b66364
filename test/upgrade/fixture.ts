// Unpacks test/fixtures/version-1, whose README says how it is packed.
import { createHash } from "node:crypto";
import { linkSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { COMMAND, PROJECT, run, scratch, succeeded } from "../support/bus.ts";
import { commitAll, git } from "../support/git.ts";
import { pathWithProgram } from "../support/shell.ts";

const FIXTURE = join(PROJECT, "test", "fixtures", "version-1");

export const RUNS = {
  twoTurns: "run-26de4d9a",
  failed: "run-4825fb8d",
  cancelled: "run-0590f3e3",
  inWorktree: "run-968e1e97",
  sentMail: "run-7f4f4658",
  onNoBus: "run-5895af37",
  wakeThatAnswered: "run-0117805e",
  wakeThatFailed: "run-fa8af49c",
};

export const MESSAGES = {
  note: "20251029T182200Z-e007c4ca",
  askWithReadAnswer: "20251029T182200Z-e552a416",
  askWithUnreadAnswer: "20251029T182200Z-ed15a949",
  openAsk: "20251029T182200Z-ef1b03f6",
  expiredAsk: "20251029T182200Z-f4996c10",
  broadcast: "20251029T182201Z-1c5e8dfb",
};

export function filesUnder(folder) {
  return readdirSync(folder, { recursive: true }).filter((file) => statSync(join(folder, file)).isFile());
}

/** The repositories, as they were when the run with a worktree began. Gives the commit that it began from. */
function makeRepositories(top, worktree) {
  const shop = join(top, "shop");
  mkdirSync(join(shop, "db"), { recursive: true });
  writeFileSync(join(shop, "db/schema.sql"), readFileSync(join(FIXTURE, "shop/db/schema.sql")));
  commitAll(shop);
  git(shop, "worktree", "add", "-q", "-b", `agent-bus/${RUNS.inWorktree}`, worktree);
  git(top, "init", "-q", "blog");
  return git(shop, "rev-parse", "HEAD").trim();
}

function writeFiles(top, values) {
  const filled = (text) => text.replace(/\{\{([A-Z_]+)\}\}/g, (_, name) => values[name]);
  const parentMade = (path) => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    return path;
  };
  for (const file of filesUnder(FIXTURE).filter((file) => file.includes("/"))) {
    const bytes = readFileSync(join(FIXTURE, file));
    const path = join(top, filled(file).replaceAll("/_", "/"));
    const mode = file.endsWith("pre-commit") ? 0o700 : 0o600;
    writeFileSync(parentMade(path), bytes.includes("{{") ? filled(bytes.toString()) : bytes, { mode });
  }
  const { links, emptyFolders } = JSON.parse(readFileSync(join(FIXTURE, "layout.json"), "utf8"));
  for (const [link, target] of Object.entries(links)) linkSync(join(top, target), parentMade(join(top, link)));
  for (const folder of emptyFolders) mkdirSync(join(top, folder), { recursive: true, mode: 0o700 });
}

/** A user's files as release 0.1.0 left them. `web`, `api` and the like run commands in that participant's folder. */
export function unpack() {
  const top = scratch();
  const at = (...parts) => join(top, ...parts);
  const worktree = at("home/.local/state/agent-bus/worktrees", RUNS.inWorktree);
  writeFiles(top, {
    TOP: top,
    PROGRAM: COMMAND[0],
    COMMIT: makeRepositories(top, worktree),
    WAKE_KEY: createHash("sha256")
      .update(`${at("shop")}\0docs`)
      .digest("hex")
      .slice(0, 32),
    TOMORROW: new Date(Date.now() + 86_400_000).toISOString(),
  });
  // With no AGENT_BUS_HOME, the config and the runs must be found in their usual places.
  const env = { HOME: at("home"), AGENT_BUS_HOME: "", PATH: pathWithProgram() };
  const inFolder = (folder, more = {}) => {
    const raw = (...args) => run(at(folder), ["--json", ...args], { env: { ...env, ...more } });
    const json = (...args) => succeeded(args, raw(...args));
    return Object.assign(json, {
      cwd: at(folder),
      checks: () => raw("doctor").json.checks,
      fails: (...args) => raw(...args).error,
      subjects: (...args) => json("recv", ...args).messages.map(({ subject }) => subject),
    });
  };
  return {
    at,
    env,
    worktree,
    inFolder,
    read: (file) => readFileSync(at(file), "utf8"),
    zoe: inFolder("shop"),
    web: inFolder("shop/web"),
    api: inFolder("shop/api"),
    blog: inFolder("blog", { PATH: "/usr/bin:/bin" }),
  };
}
