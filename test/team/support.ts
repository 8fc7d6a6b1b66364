import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ECHO, SH, script } from "../agents/support.ts";
import { newBus, run, scratch, start, succeeded, until } from "../support/bus.ts";

/**
 * A bus with web and api, and a user's home whose agents are shell scripts. `"$@"` in one is this program,
 * and `$OUT` a folder for what it has to show; every start adds its prompt to that folder.
 */
export function team(scripts = {}, settings = {}) {
  const bus = newBus("web", "api");
  const home = scratch();
  const out = join(home, "out");
  mkdirSync(out);
  const env = { HOME: home, AGENT_BUS_HOME: home, OUT: out };
  const noted = (text) => `cat > "$OUT/tmp-$$"; mv "$OUT/tmp-$$" "$OUT/prompt-$(date +%s)-$$"; ${text}`;
  const descriptors = [ECHO, SH, ...Object.entries(scripts).map(([id, text]) => script(id, noted(text)))];
  const config = join(home, "config.json");
  writeFileSync(config, JSON.stringify({ ...settings, agents: { descriptors, graceMs: 300, ...settings.agents } }));
  const as = (cwd, more = {}) => {
    const raw = (...args) => run(cwd, ["--json", ...args], { env: { ...env, ...more } });
    const json = (...args) => succeeded(args, raw(...args));
    return Object.assign(json, {
      cwd,
      raw,
      text: (...args) => run(cwd, args, { env }).stdout,
      start: (...args) => start(cwd, ["--json", ...args], { env }),
      with: (extra) => as(cwd, extra),
      mail: () => json("recv", "--wait", "30s").messages,
    });
  };
  const [top, web, api] = [bus.root, bus.web.cwd, bus.api.cwd].map((cwd) => as(cwd));
  return {
    ...bus,
    top,
    web,
    api,
    home,
    env,
    config,
    prompts: () =>
      readdirSync(out)
        .filter((file) => file.startsWith("prompt-"))
        .sort()
        .map((file) => readFileSync(join(out, file), "utf8")),
    /** Lets an agent go on that waits with `gate(name)`. */
    open: (name) => writeFileSync(join(out, name), ""),
    shown: (name) => until(() => existsSync(join(out, name)) && readFileSync(join(out, name), "utf8")),
    /** Until no waker has anything left to do. */
    asleep: (...names) =>
      until(() =>
        names.every(
          (name) => !existsSync(bus.path("wake/due", name)) && !existsSync(bus.path("participants", name, "waker")),
        ),
      ),
    permissions: () => top("agents", "status").sessions.map(({ permission }) => permission),
  };
}

/** For an agent's script: waits until the test opens this gate, and gives up once the test's folder is gone. */
export function gate(name) {
  return `while [ -d "$OUT" ] && [ ! -e "$OUT/${name}" ]; do sleep 0.05; done`;
}
