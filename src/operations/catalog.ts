import type { Operation } from "./operation.ts";

export type Catalog = Readonly<Record<string, () => Promise<Operation>>>;

/** Every operation by its verb, in the order of the help. Each is loaded only when it is asked for. */
export const OPERATIONS: Catalog = {
  init: async () => (await import("./init.ts")).init,
  join: async () => (await import("./membership.ts")).join,
  leave: async () => (await import("./membership.ts")).leave,
  whoami: async () => (await import("./membership.ts")).whoami,
  send: async () => (await import("./send.ts")).send,
  ask: async () => (await import("./ask.ts")).ask,
  answer: async () => (await import("./ask.ts")).answer,
  deliver: async () => (await import("./send.ts")).deliver,
  recv: async () => (await import("./recv.ts")).recv,
  wait: async () => (await import("./wait.ts")).wait,
  watch: async () => (await import("./watch.ts")).watch,
  pending: async () => (await import("./pending.ts")).pending,
  show: async () => (await import("./show.ts")).show,
  search: async () => (await import("./search.ts")).search,
  log: async () => (await import("./log.ts")).log,
  list: async () => (await import("./list.ts")).list,
  state: async () => (await import("./state.ts")).state,
  "group ls": async () => (await import("./group.ts")).ls,
  "group create": async () => (await import("./group.ts")).create,
  "group add": async () => (await import("./group.ts")).add,
  "group rm": async () => (await import("./group.ts")).rm,
  "group show": async () => (await import("./group.ts")).show,
  "group rename": async () => (await import("./group.ts")).rename,
  "group delete": async () => (await import("./group.ts")).remove,
  board: async () => (await import("./board.ts")).board,
  doctor: async () => (await import("./doctor.ts")).doctor,
  gc: async () => (await import("./gc.ts")).gc,
  hold: async () => (await import("./holds.ts")).hold,
  release: async () => (await import("./holds.ts")).release,
  holds: async () => (await import("./holds.ts")).holds,
  guard: async () => (await import("./guard.ts")).guard,
};
