// The real code that the harness bundles and runs.

export * from "../../../src/bus/groups/board.ts";
export * from "../../../src/bus/groups/changes.ts";
export * from "../../../src/bus/groups/groups.ts";
export * from "../../../src/bus/groups/upkeep.ts";
export * from "../../../src/bus/holds/holding.ts";
export * from "../../../src/bus/holds/store.ts";
export * from "../../../src/bus/mail/answers.ts";
export * from "../../../src/bus/mail/open-asks.ts";
export * from "../../../src/bus/mail/reading.ts";
export * from "../../../src/bus/mail/send.ts";
export * from "../../../src/bus/mail/unread.ts";
export * from "../../../src/bus/mail/upkeep.ts";
export * from "../../../src/bus/participants/ending.ts";
export * from "../../../src/bus/participants/participants.ts";
export * from "../../../src/bus/participants/state.ts";
export * from "../../../src/bus/participants/upkeep.ts";
export * from "../../../src/bus/upkeep/folder-upkeep.ts";
export * from "../../../src/bus/upkeep/sweep.ts";
export * from "../../../src/config/which-bus.ts";
