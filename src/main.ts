#!/usr/bin/env node
import { runCli } from "./cli/run.ts";

const argv = process.argv.slice(2);
if (argv[0] === "__run") await (await import("./agents/supervisor/entry.ts")).runInternal(argv.slice(1));
process.exitCode = await runCli(argv);
