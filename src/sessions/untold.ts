// What a session is told once, besides its mail. A seat can be written from a sandbox, so all of it is quoted.

import type { Bus } from "../bus/layout.ts";
import { readTasks } from "../bus/tasks/list.ts";
import { resultOrError } from "../errors.ts";
import { peerWord, quotePeer } from "../text.ts";
import type { Handover } from "./handover.ts";
import { type Seat, updateSeat } from "./seats/seats.ts";
import { tasksOn } from "./task-owners.ts";

/** Of two hooks at once, one gets the text. */
export function takeUntold(bus: Bus, seat: Seat): string | undefined {
  let lines: string[] = [];
  updateSeat(bus, seat, ({ name, sessions, predecessor, overlaps = [] }) => {
    const isResumed = sessions.includes(predecessor?.session ?? "");
    const facts = predecessor && !isResumed ? describeHandover(bus, predecessor) : [];
    lines = [
      ...(facts.length > 0 ? [`The session that was ${name} before you ${facts.join("; ")}.`] : []),
      ...overlaps.map(
        (overlap) =>
          `${peerWord(overlap.name)} also edited ${peerWord(overlap.path)} just now. Agree with it who changes that file.`,
      ),
    ];
    return { predecessor: undefined, overlaps: undefined };
  });
  return lines.length > 0 ? `[agent-bus] ${lines.join("\n")}` : undefined;
}

function describeHandover(bus: Bus, { state, held, held_count, tasks }: Handover): string[] {
  const more = held_count > held.length ? ` and ${held_count - held.length} more` : "";
  return [
    ...(state ? [`last said ${quotePeer(state, 300)}`] : []),
    ...tasks.flatMap((number) => describeTask(bus, number) ?? []),
    ...(held.length > 0 ? [`held ${held.map(peerWord).join(", ")}${more} (now released)`] : []),
  ];
}

function describeTask(bus: Bus, number: number): string | undefined {
  const list = resultOrError(() => readTasks(tasksOn(bus)));
  const record = list instanceof Error ? undefined : list.byNumber(number);
  if (list instanceof Error || record?.state !== "open") return undefined;
  const owner = list.ownerOf(record);
  return `had task ${record.id} ${quotePeer(record.title, 200)} (${owner ? `${owner} has it now` : "free to take"})`;
}
