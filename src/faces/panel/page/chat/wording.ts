import { shorten } from "../../../../text.ts";

interface Wording {
  subject: string;
  body: string;
}

const SUBJECT_LENGTH = 120;

/** A person types one text. A short line is the subject; anything else is the body, with its first line as the subject. */
export function splitText(text: string): Wording {
  const subject = shorten(text.trim().split("\n", 1)[0]?.trim() ?? "", SUBJECT_LENGTH);
  return { subject, body: subject === text.trimEnd() ? "" : text };
}

/** Whether the subject only repeats the body's first line, so that showing the body shows both. */
export function isSubjectInBody({ subject, body }: Wording): boolean {
  return splitText(body).subject === subject;
}
