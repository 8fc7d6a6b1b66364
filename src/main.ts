#!/usr/bin/env node
const argv = process.argv.slice(2);
if (argv[0] === "__run") await (await import("./agents/supervisor/entry.ts")).runInternal(argv.slice(1));
// Some hosts run this after every tool call.
if (argv[0] === "hook" && argv.length === 2 && /^\w+$/.test(argv[1] ?? ""))
  await (await import("./operations/hook-run.ts")).runHook(argv[1] ?? "");
else process.exitCode = await (await import("./cli/run.ts")).runCli(argv);

export {};
