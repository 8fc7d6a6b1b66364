/** One process for all time: `start` tells it from a later one with the same pid. */
export interface Member {
  readonly pid: number;
  /** Clock ticks since boot on Linux, and epoch milliseconds elsewhere. */
  readonly start: number;
}

/** A live process, as the system's table shows it. */
export interface ProcessRow extends Member {
  readonly parent: number;
  readonly group: number;
  /** The name of its program's file, with no folder and no `.exe`. Linux cuts it to 15 bytes. */
  readonly program: string;
  /** The full path of its program, where the system tells. */
  executable(): string | undefined;
  /** What follows the program on its command line. Only Linux keeps an argument that has a space in one piece. */
  arguments(): string[];
  /** Whether its environment has this `NAME=value`. Windows does not show that. */
  hasVariable(assignment: string): boolean;
  /** Whether it reads the same pipe as this process. Only Linux tells. */
  sharesOurInput?(): boolean | undefined;
}
