import * as v from "valibot";
import { BusError } from "../../../errors.ts";
import { text } from "../../../operations/fields.ts";
import { defineOperation } from "../../../operations/operation.ts";
import { didYouMean, quote } from "../../../text.ts";
import { SHELLS, splitLine } from "./shells.ts";

const NAMES = Object.keys(SHELLS);

export const completion = defineOperation({
  summary: "Print a shell's script for completing verbs, flags, participants and groups",
  examples: [
    "completion bash >> ~/.bashrc",
    "completion zsh >> ~/.zshrc",
    "completion fish > ~/.config/fish/completions/agent-bus.fish",
    "completion powershell >> $PROFILE",
  ],
  input: v.strictObject({
    shell: text(NAMES.join(", ")),
    line: v.optional(text("print what may come next in this command line, as the script does", { value: "TEXT" })),
  }),
  positionals: ["shell"],
  async run({ shell: typed, line }, { cwd }): Promise<{ script: string } | { candidates: string[] }> {
    const name = typed.toLowerCase().replace(/^pwsh$/, "powershell");
    const shell = NAMES.includes(name) ? SHELLS[name] : undefined;
    if (!shell)
      throw new BusError(
        "invalid_input",
        `There is no completion for ${quote(typed)}.${didYouMean(name, NAMES)} The shells are: ${NAMES.join(", ")}.`,
      );
    if (line === undefined) return { script: shell.script };
    const { words, quoted } = splitLine(line, shell);
    const candidates = await (await import("./candidates.ts")).candidatesFor(words.slice(1), cwd);
    return { candidates: candidates.map((candidate) => shell.format(candidate, quoted)) };
  },
  render: (result) => ("script" in result ? result.script : result.candidates),
});
