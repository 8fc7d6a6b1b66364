import { useEffect, useState } from "preact/hooks";
import type { Permission } from "../../../../permission.ts";
import { call, type Result } from "../api.ts";

/** The installed agents that can be held to this permission. Undefined until known. */
export function useAgents(permission: Permission): string[] | undefined {
  const [agents, setAgents] = useState<Result<"agents/probe">["agents"]>();
  useEffect(() => {
    call("agents/probe", {}).then(
      ({ agents }) => setAgents(agents),
      // A config that cannot be read is reported by whatever would use the agent.
      () => setAgents([]),
    );
  }, []);
  return agents
    ?.filter(({ available, permissions }) => available && (permissions?.includes(permission) ?? true))
    .map(({ id }) => id);
}
