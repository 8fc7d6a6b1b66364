import { ensurePerson } from "../../bus/participants/participants.ts";
import type { Speaker } from "../../bus/participants/speaker.ts";
import type { Taker } from "../../bus/tasks/task.ts";
import { BusError } from "../../errors.ts";
import { speakerOf } from "../../sessions/speaker.ts";
import { tenureOf } from "../../sessions/task-owners.ts";
import type { Context } from "../operation.ts";

/** A person at a shell needs no name for tasks, `work` or the board. */
export function speakerOrPerson(context: Context): Speaker {
  try {
    return context.me();
  } catch (error) {
    if (!(error instanceof BusError && error.code === "no_peer" && context.caller() === "person")) throw error;
    return speakerOf(context.bus(), ensurePerson(context.bus()), "being the person");
  }
}

export function takerOf(context: Context): Taker {
  const { name, hops } = speakerOrPerson(context);
  return { name, hops, tenure: tenureOf(context.bus(), name) };
}
