import { groupUpkeep } from "../../bus/groups/upkeep.ts";
import { holdUpkeep } from "../../bus/holds/upkeep.ts";
import { mailUpkeep } from "../../bus/mail/upkeep.ts";
import { endedRunUpkeep, participantUpkeep } from "../../bus/participants/upkeep.ts";
import { folderUpkeep, leftoverUpkeep } from "../../bus/upkeep/folder-upkeep.ts";
import type { Upkeep } from "../../bus/upkeep/upkeep.ts";
import { relayUpkeep } from "../../relay/upkeep.ts";
import { runUpkeep } from "../../runs/upkeep.ts";
import { sessionUpkeep } from "../../sessions/upkeep.ts";
import { wakeUpkeep } from "../../wake/upkeep.ts";
import { hostUpkeep } from "../sessions/check-hosts.ts";
import { taskUpkeep } from "../tasks/upkeep.ts";

/** In the order of doctor's report and of gc's work: a member's copy of a broadcast goes after the broadcast. */
export const FEATURES: readonly Upkeep[] = [
  folderUpkeep,
  participantUpkeep,
  groupUpkeep,
  mailUpkeep,
  holdUpkeep,
  taskUpkeep,
  sessionUpkeep,
  hostUpkeep,
  wakeUpkeep,
  relayUpkeep,
  endedRunUpkeep,
  runUpkeep,
  leftoverUpkeep,
];
