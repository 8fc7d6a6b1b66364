import { type Bus, RUN_ID } from "../layout.ts";
import { nameOf } from "../sites/sites.ts";
import { findParticipant, hasLeft } from "./participants.ts";

/** A run of this site or of another. */
export function isRunAddress(address: string): boolean {
  return RUN_ID.test(nameOf(address));
}

/** Also true once gc has removed the run's folder. */
export function isEndedRun(bus: Bus, address: string): boolean {
  return isRunAddress(address) && (!findParticipant(bus, address) || hasLeft(bus, address));
}
