// Changes web's role as `state` does, but stops inside the lock until its standard input closes.
import { participantPath } from "../../src/bus/layout.ts";
import { readState, withState } from "../../src/bus/participants/state.ts";
import { openBus } from "../../src/config/which-bus.ts";
import { replace } from "../../src/disk/publish.ts";
import { readUpTo, STDIN, STDOUT, writeAll } from "../../src/system/stdio.ts";

const bus = openBus(process.argv[2]);
withState(bus, "web", (owner) => {
  const state = readState(bus, "web");
  writeAll(STDOUT, "locked\n");
  readUpTo(STDIN, 1);
  replace(
    bus.disk,
    participantPath(bus, "web", "state.json"),
    JSON.stringify({ ...state, role: "slow" }),
    owner.stage(),
  );
});
