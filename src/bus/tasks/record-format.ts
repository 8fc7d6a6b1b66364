// Checked by hand, since every command reads every open task, and a schema would cost more than all the rest.

import { isObject } from "../../disk/text.ts";
import { isAddress, isName } from "../participants/names.ts";
import type { TaskEvent, TaskLink, TaskOwner, TaskRecord } from "./task.ts";
import { isStoredText } from "./texts.ts";

const PLAIN_ID = /^[a-z0-9][\w-]{0,62}$/i;
const STATES = ["open", "done", "failed", "cancelled"];

export function isTaskRecord(value: unknown): value is TaskRecord {
  const record = value as TaskRecord;
  return (
    isLink(record) &&
    typeof record.title === "string" &&
    typeof record.author === "string" &&
    STATES.includes(record.state) &&
    (record.body === undefined || isStoredText(record.body)) &&
    (record.result === undefined || isStoredText(record.result)) &&
    (record.for === undefined || typeof record.for === "string") &&
    (record.attempts === undefined || typeof record.attempts === "number") &&
    (record.after === undefined || (Array.isArray(record.after) && record.after.every(isLink))) &&
    (record.history === undefined || (Array.isArray(record.history) && record.history.every(isEvent))) &&
    (record.owner === undefined || isOwner(record.owner))
  );
}

function isLink(link: TaskLink | null): boolean {
  return typeof link?.number === "number" && typeof link.id === "string" && (PLAIN_ID.test(link.id) || isName(link.id));
}

function isEvent(entry: TaskEvent<unknown> | null): boolean {
  return typeof entry?.event === "string" && typeof entry.by === "string" && isStoredText(entry.text);
}

function isOwner(owner: TaskOwner | null): boolean {
  if (typeof owner?.name !== "string" || !isAddress(owner.name) || !isObject(owner.tenure)) return false;
  const { tenure } = owner;
  if (tenure.by === "run") return isName(String(tenure.run)) && isObject(tenure.supervisor);
  return tenure.by !== "work" || /^[0-9a-f]{8,64}$/.test(tenure.token);
}
