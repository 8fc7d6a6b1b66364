import type { Finding } from "../bus/upkeep/finding.ts";
import type { Upkeep } from "../bus/upkeep/upkeep.ts";
import { readConfig } from "../config/config.ts";
import { createFile, removeFile, temporaryPath } from "../disk/disk.ts";
import { bestEffort, resultOrError, systemCode } from "../errors.ts";
import { exists } from "../system/files.ts";
import { plural } from "../text.ts";
import { cleanRuns } from "./cleaners.ts";
import { listDescriptors } from "./descriptors.ts";
import { cleanSpending } from "./spending.ts";
import { findStore, findUsersStore, type Store } from "./store.ts";

/** About what starting a run writes. */
const PROBE_BYTES = 64 * 1024;

function checkStore(store: Store): Finding[] {
  if (!exists(store.dir)) return [];
  const failure = resultOrError(() => {
    const probe = temporaryPath(store);
    try {
      createFile(store, probe, "-".repeat(PROBE_BYTES));
    } finally {
      bestEffort(() => removeFile(probe));
    }
  });
  // A sandboxed shell cannot write there, and need not.
  if (!["ENOSPC", "EDQUOT"].includes(systemCode(failure) ?? "")) return [];
  const detail = `The disk of the run store ${store.dir} is full, so no run can start or end`;
  return [{ status: "fault", detail, cure: "Free some space, or run: agent-bus gc --all --older-than 1d" }];
}

function checkAgents(): Finding[] {
  const { agents } = readConfig();
  const detail = `The config is valid: ${plural(listDescriptors(agents).length, "agent")} known`;
  return [{ status: "ok", detail }, ...checkStore(findStore(agents))];
}

export const runUpkeep: Upkeep = {
  userChecks: { agents: checkAgents },
  cleaners: {
    runs: {
      noun: "ended run",
      clean: (sweep) => cleanRuns(findUsersStore(), { ...sweep, folder: sweep.bus.root }),
    },
    spending: {
      noun: "old spending file",
      clean: ({ before, dryRun }) => cleanSpending(findUsersStore(), before, dryRun),
    },
  },
};
