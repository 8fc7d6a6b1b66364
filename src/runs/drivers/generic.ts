import type { Driver } from "./driver.ts";
import { failedExit } from "./frames.ts";

/** Any command: the prompt goes on stdin or in place of `{prompt}`, and stdout is the answer. */
export const driveGeneric: Driver = async ({ prompt, model, effort, args }, harness) => {
  const inArguments = args.some((arg) => arg.includes("{prompt}"));
  const endOfFlags = args.includes("--") ? args.indexOf("--") : args.length;
  const values: Record<string, string> = { prompt, model: model ?? "", effort: effort ?? "" };
  const fixedArgs = args.map((arg, index) => {
    const filled = arg.replace(/\{(prompt|model|effort)\}/g, (_, name: string) => values[name] ?? "");
    // A leading space keeps a prompt such as "--help" from being read as a flag.
    return filled.startsWith("-") && !arg.startsWith("-") && index < endOfFlags ? ` ${filled}` : filled;
  });
  const agent = harness.launch([], { fixedArgs, printsAnswer: true });
  agent.end(inArguments ? "" : prompt);
  for await (const text of agent.lines) harness.emit({ type: "text", text });
  const exit = await agent.exit;
  return exit.code === 0 ? {} : failedExit(exit);
};
