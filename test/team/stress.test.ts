import { expect, test } from "bun:test";
import { stressWakes } from "../../scripts/stress/wakes.ts";
import { COMMAND } from "../support/bus.ts";

test.if(process.platform === "linux")(
  "chains of sleeping agents finish their work while wakers, supervisors and agents are killed",
  async () => {
    const { figures, details } = await stressWakes(COMMAND, 30, 8, 2);
    expect(details).toEqual([]);
    expect(figures.wakes).toBeGreaterThanOrEqual(30);
    expect(figures["wakers killed"] + figures["supervisors killed"] + figures["agents killed"]).toBeGreaterThan(0);
  },
  300_000,
);
