import { driveAcpDialect } from "../../runs/drivers/acp.ts";
import type { Driver } from "../../runs/drivers/driver.ts";
import { option } from "../../runs/drivers/options.ts";

export const driveCopilot: Driver = (turn, harness) =>
  driveAcpDialect({ ...turn, model: undefined, effort: undefined }, harness, {
    args: [
      "--no-auto-update",
      "--no-ask-user",
      ...option("model", turn.model),
      ...option("reasoning-effort", turn.effort),
      ...turn.mcpServers.map(({ name }) => `--allow-tool=${name}`),
    ],
    env: { COPILOT_ALLOW_ALL: "false" },
  });
