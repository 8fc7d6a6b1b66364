import { afterAll, setDefaultTimeout } from "bun:test";
import { cleanUp, scratch } from "./bus.ts";

setDefaultTimeout(120_000);

// The library reads these in this process, and the developer's own must not leak into a test.
for (const name of Object.keys(process.env)) if (/^AGENT_BUS_(?!TEST_)/.test(name)) delete process.env[name];
// Nor may it write to the developer's private store.
process.env.AGENT_BUS_HOME = scratch();

afterAll(cleanUp);
