import { realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isWithin } from "../../../src/system/paths.ts";
import { PROJECT } from "../../support/bus.ts";

const isInTmp = [tmpdir(), "/tmp"].some((folder) => isWithin(realpathSync(PROJECT), realpathSync(folder)));

/** Sandboxes leave the system's temporary folder writable, so a test of one must work elsewhere, wherever the clone lies. */
export const OUTSIDE_TMP = isInTmp ? "/var/tmp/agent-bus-tests" : join(PROJECT, ".cache", "scratch");
