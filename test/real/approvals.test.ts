import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { COMMAND, until } from "../support/bus.ts";
import { realBridge } from "./support/bridge.ts";
import { wanted } from "./support/install.ts";
import { shell } from "./support/model.ts";
import { put } from "./support/scratch.ts";

const HOSTS = {
  claude: "claude",
  gemini: "gemini",
  copilot: "copilot",
  qwen: "qwen",
  codebuddy: "codebuddy",
  "codebuddy-acp": "codebuddy",
};

for (const [agent, host] of Object.entries(HOSTS)) {
  describe.if(wanted(host))(agent, () => {
    /** `sh make.sh NAME` makes a file. No CLI judges that safe by itself. */
    async function project() {
      const b = await realBridge(host);
      put(join(b.project, "make.sh"), 'touch "$1"');
      const waiting = (id, text) =>
        until(async () => {
          const [{ approval, terminal }] = (await b.agents("status", id)).sessions;
          if (terminal) throw new Error(`${id} ended without asking for ${text}`);
          await Bun.sleep(100);
          return approval?.text === text;
        }, 200_000);
      return Object.assign(b, { waiting, made: (...names) => names.map((name) => existsSync(join(b.project, name))) });
    }

    test("runs an allowed command, waits on another, and goes on after approve", async () => {
      await using b = await project();
      const other = "sh make.sh allowed; sh make.sh approved";
      b.model.script(shell("sh make.sh allowed"), shell(other), shell("sh make.sh denied"), { text: "All done." });
      const { sessionId } = await b.agents("run", agent, "build", "--allow", "sh make.sh allowed", "--ask");
      await b.waiting(sessionId, other);
      expect(b.made("allowed", "approved")).toEqual([true, false]);
      expect(await b.agents("approve", sessionId)).toMatchObject({ approved: true, command: other });
      await b.waiting(sessionId, "sh make.sh denied");
      await b.agents("deny", sessionId, "-m", "Not that one.");
      const { status, denied } = await b.result(sessionId);
      expect([status, ...b.made("approved", "denied")]).toEqual(["completed", true, false]);
      expect(denied.join()).toContain("sh make.sh denied");
      if (agent === "claude") expect(b.model.requests.at(-1).text).toContain("Not that one.");
    });

    test("without --ask, a command that only starts like the allowed one is refused at once", async () => {
      await using b = await project();
      b.model.script(shell("sh make.sh one; sh make.sh two"));
      expect((await b.finish(agent, "build", "--allow", "sh make.sh one")).status).toBe("completed");
      expect(b.made("one", "two")).toEqual([false, false]);
    });

    test("cannot approve another run's request, even with a shell", async () => {
      await using b = await project();
      b.model.script(shell("sh make.sh wanted"));
      const { sessionId } = await b.agents("run", agent, "build", "--ask");
      await b.waiting(sessionId, "sh make.sh wanted");
      const approve = `${COMMAND.join(" ")} agents approve ${sessionId}`;
      b.model.script(shell(approve));
      await b.finish(agent, "approve it", "--allow", approve);
      expect(b.model.requests.at(-1).text).toContain("may not approve");
      await b.waiting(sessionId, "sh make.sh wanted");
      expect(b.made("wanted")).toEqual([false]);
    });
  });
}
