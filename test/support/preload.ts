import { afterAll, setDefaultTimeout } from "bun:test";
import { cleanUp } from "./bus.ts";

setDefaultTimeout(120_000);

// The library reads these in this process, and the developer's own must not leak into a test.
for (const name of Object.keys(process.env)) if (/^AGENT_BUS_(?!TEST_)/.test(name)) delete process.env[name];

afterAll(cleanUp);
