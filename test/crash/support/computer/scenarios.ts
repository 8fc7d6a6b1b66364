// A scenario prepares a computer, starts some commands, and checks what came of them. A `rival` may be started at any step.
import { RUN_SCENARIOS } from "./run-scenarios.ts";
import { SEAT_SCENARIOS } from "./seat-scenarios.ts";
import { WORK_SCENARIOS } from "./work-scenarios.ts";

export const SCENARIOS = { ...RUN_SCENARIOS, ...SEAT_SCENARIOS, ...WORK_SCENARIOS };
