#!/usr/bin/env node
import { runCli } from "./faces/cli/run.ts";

const argv = process.argv.slice(2);
if (argv[0] === "__run") await (await import("./faces/background.ts")).runInBackground(argv.slice(1));
process.exitCode = await runCli(argv);
