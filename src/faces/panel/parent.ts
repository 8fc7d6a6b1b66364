import { createInterface } from "node:readline";
import * as v from "valibot";
import { isName } from "../../bus/participants/names.ts";
import { parseJson } from "../../disk/text.ts";
import { bestEffort } from "../../errors.ts";
import { STDOUT, writeAll } from "../../system/stdio.ts";

const CandidateSchema = v.object({
  name: v.pipe(v.string(), v.check(isName, "it is not a valid participant name")),
  kind: v.picklist(["participant", "project", "session"]),
  title: v.optional(v.string()),
  folder: v.optional(v.string()),
  /** The agent to suggest for waking a project. */
  agent: v.optional(v.string()),
});
const LineSchema = v.object({ candidates: v.array(CandidateSchema) });

/** Someone who could be made a member of a group. */
export type Candidate = v.InferOutput<typeof CandidateSchema>;

/** The program that started the panel to show it inside itself. They exchange lines of JSON on stdin and stdout. */
export class Parent {
  candidates: readonly Candidate[] = [];
  private attached = false;

  /** Resolves when the parent closes stdin, or on abort. */
  async attach(signal: AbortSignal): Promise<void> {
    this.attached = true;
    for await (const text of createInterface({ input: process.stdin, signal })) {
      if (!text.trim()) continue;
      const line = v.safeParse(LineSchema, parseJson(text));
      if (line.success) this.candidates = line.output.candidates;
      else {
        const [issue] = line.issues;
        const message = `A line on stdin was ignored, at ${v.getDotPath(issue) ?? "its start"}: ${issue.message}`;
        this.tell({ error: { code: "invalid_input", message } });
      }
    }
    process.stdin.destroy();
  }

  tell(news: object): void {
    if (this.attached) bestEffort(() => writeAll(STDOUT, `${JSON.stringify(news)}\n`));
  }
}
