import { resultOrError } from "../../errors.ts";
import { upward } from "../../system/paths.ts";
import type { Host, Plan } from "../host.ts";
import { readHostConfig } from "./config-file.ts";
import { valueAt } from "./settings.ts";

/** What the user has yet to agree to before the host runs our hooks, as far as its own config tells. */
export function untrusted(host: Host, plan: Plan, hooksPath: string): string | undefined {
  const usersPath = host.files(plan)[0]?.userFile?.path;
  const config = host.trust && usersPath ? resultOrError(() => readHostConfig(usersPath)) : undefined;
  if (!host.trust || !config || config instanceof Error) return undefined;
  const { folderKey, trusted, reviewsHooks } = host.trust;
  if (
    !plan.isGlobal &&
    ![...upward(plan.folder)].some((folder) => valueAt(config, ["projects", folder, folderKey]) === trusted)
  )
    return "does not trust this folder yet, and runs no hook until it does";
  const reviewed = Object.keys(valueAt(config, ["hooks", "state"]) ?? {});
  if (reviewsHooks && !reviewed.some((key) => key.startsWith(`${hooksPath}:`)))
    return "has not had its hooks reviewed yet, and runs none until then";
  return undefined;
}
