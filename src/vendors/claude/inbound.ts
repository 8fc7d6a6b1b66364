import { join } from "node:path";
import { resultOrError } from "../../errors.ts";
import { readUserSettings } from "../../runs/drivers/user-settings.ts";
import { homeFolder } from "../../system/paths.ts";

/** Whether a setting keeps our ring from the model. The socket takes the ring all the same, and gives no receipt. */
export function blocksInboundMessages(): boolean {
  const project = join(process.env.CLAUDE_PROJECT_DIR || process.cwd(), ".claude");
  const user = process.env.CLAUDE_CONFIG_DIR || join(homeFolder(), ".claude");
  return [join(project, "settings.local.json"), join(project, "settings.json"), join(user, "settings.json")].some(
    (path) => {
      const settings = resultOrError(() => readUserSettings(path));
      return !(settings instanceof Error) && ["hold", "refuse"].includes(String(settings.crosssessioninbound));
    },
  );
}
