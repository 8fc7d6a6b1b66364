import { driveAcpDialect } from "../../runs/drivers/acp.ts";
import type { Driver } from "../../runs/drivers/driver.ts";
import { option } from "../../runs/drivers/options.ts";
import { homeForTurn } from "./home.ts";
import { loadsProject, withoutProject } from "./trust.ts";

export const driveCopilot: Driver = (turn, harness) => {
  const isTrusted = loadsProject(turn, harness);
  const args = isTrusted ? [] : withoutProject(turn);
  const servers = turn.mcpServers.map(({ name, ...server }) => [name, { type: "local", ...server, tools: ["*"] }]);
  const config = harness.file("servers.json", JSON.stringify({ mcpServers: Object.fromEntries(servers) }));
  // It starts no stdio server that ACP names.
  return driveAcpDialect({ ...turn, model: undefined, mcpServers: [] }, harness, {
    args: [
      "--no-auto-update",
      "--no-ask-user",
      `--additional-mcp-config=@${config}`,
      ...turn.mcpServers.map(({ name }) => `--allow-tool=${name}`),
      ...option("model", turn.model),
      ...args,
    ],
    env: {
      COPILOT_ALLOW_ALL: "false",
      ...(turn.permission !== "full" && { COPILOT_HOME: homeForTurn(harness, isTrusted) }),
    },
    // It sends its own notices as text of the model's, each in one piece, and ends a failed turn like any other.
    noticeIn: (text) => (/^(Info|Warning): /.test(text) ? "status" : text.startsWith("Error: ") ? "error" : undefined),
  });
};
