import { shorten } from "../../../../text.ts";

interface Wording {
  subject: string;
  body: string;
}

const SUBJECT_LENGTH = 120;

/** A person types one text. A short line is the subject; anything longer is the body, with its start as the subject. */
export function splitText(text: string): Wording {
  const subject = shorten(text.split("\n", 1)[0]?.trim() ?? "", SUBJECT_LENGTH);
  return { subject, body: subject === text ? "" : text };
}

/** The reverse: a subject is a heading only when it says something that the body does not start with. */
export function joinText({ subject, body }: Wording): { heading?: string; text: string } {
  if (!body.trim()) return { text: subject };
  return body.trimStart().startsWith(subject.replace(/…$/, "")) ? { text: body } : { heading: subject, text: body };
}
