import type { ProcessId } from "../../system/processes/identity.ts";
import type { Host } from "../host.ts";
import type { Seat } from "./seats.ts";

/** The host of a server whose client we do not know by name. It may be one whose hooks we do know. */
export const UNKNOWN_HOST = "mcp";

/** A hook or an MCP server, as it comes to sit for a host session. */
export interface SeatRequest {
  readonly host: string;
  /** A real path. */
  readonly folder: string;
  readonly process: ProcessId | undefined;
  /** Processes cannot be listed, so `process` is just our parent, which for a hook may be a passing shell. */
  readonly isProcessGuessed?: boolean | undefined;
  readonly session?: string | undefined;
  /** Present when an MCP server arrives, with the seat that it has had so far. */
  readonly server?: ProcessId | undefined;
  readonly held?: Seat | undefined;
  readonly shared?: boolean | undefined;
  readonly manyServers?: boolean | undefined;
  readonly oneSeatPer?: Host["oneSeatPer"];
  /** The session follows another in the same terminal, as after `/clear`. */
  readonly follows?: boolean | undefined;
  /** A name given outright. If a live session has it, the two share that session's seat. */
  readonly peer?: string | undefined;
  /** The name that it had before the bus folder was deleted. */
  readonly lostName?: string | undefined;
  /** A name to take if it is free. */
  readonly preferred?: string | undefined;
}
