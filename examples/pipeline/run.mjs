// node examples/pipeline/run.mjs [FOLDER]
// Starts three projects, each a process in a folder of its own. They share nothing but the bus.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { addMember, createGroup, ensureParticipant, initBus } from "agent-bus";

const PROJECTS = { assembler: "Assembles films", renderer: "Renders frames", editor: "Writes overlays" };

const folder = process.argv[2] ?? mkdtempSync(join(tmpdir(), "pipeline-"));
for (const name of Object.keys(PROJECTS)) mkdirSync(join(folder, name), { recursive: true });
const root = initBus(folder, { name: "pipeline" });
for (const [name, role] of Object.entries(PROJECTS)) ensureParticipant(root, name, { role });
createGroup(root, "film");
addMember(root, "film", "editor", "assembler");

const children = Object.keys(PROJECTS).map((name) =>
  spawn(process.execPath, [fileURLToPath(new URL(`${name}.mjs`, import.meta.url))], {
    cwd: join(root, name),
    env: { ...process.env, AGENT_BUS_ROOT: root },
    stdio: "inherit",
  }).on("exit", (status) => {
    if (status === 0) return;
    process.exitCode = 1;
    for (const child of children) child.kill();
  }),
);
process.on("exit", () => console.log(`See what was said: agent-bus log --root ${root}`));
