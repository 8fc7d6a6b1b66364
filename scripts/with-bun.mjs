// Runs a script with the project's pinned Bun, installing dependencies first when they are missing or outdated.
// Plain JavaScript, since it must start on a fresh clone under either Node or Bun.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const project = fileURLToPath(new URL("..", import.meta.url));
const modules = join(project, "node_modules");
const readManifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

function run(command, args, options) {
  const { status, error } = spawnSync(command, args, { cwd: project, stdio: "inherit", ...options });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

// On a global install from git, npm links the install's folder to a temporary clone, and fails later with no hint.
const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global: isGlobal, npm_config_install_links: copies } = process.env;
if (fromGit && isGlobal === "true" && copies !== "true") {
  console.error("npm cannot install this from git globally as it is. Run the same command with --install-links.");
  process.exit(1);
}

const { dependencies, devDependencies } = readManifest(project);
const installed = Object.entries({ ...dependencies, ...devDependencies }).every(
  ([name, version]) => existsSync(join(modules, name)) && readManifest(join(modules, name)).version === version,
);
if (!installed && process.versions.bun) run(process.execPath, ["install"]);
// `npm install --global` from git passes its own settings down to us.
else if (!installed) run("npm ci --include=dev --global=false", [], { shell: true });

const PATH = join(modules, ".bin") + delimiter + process.env.PATH;
run(join(modules, "bun", "bin", "bun.exe"), process.argv.slice(2), { env: { ...process.env, PATH } });
