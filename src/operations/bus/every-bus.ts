import type { Bus } from "../../bus/layout.ts";
import { knownBuses } from "../../config/known-buses.ts";
import { openBus } from "../../config/which-bus.ts";
import { explain, resultOrError } from "../../errors.ts";
import type { Context } from "../operation.ts";

/** The user's buses that open, with the one that the caller is in, and why the others do not. */
export function everyBus(context: Context): { buses: Bus[]; problems: string[] } {
  const here = resultOrError(() => context.bus());
  const roots = new Set([...(here instanceof Error ? [] : [here.root]), ...knownBuses()]);
  const opened = [...roots].map((root) => resultOrError(() => openBus(root)));
  return {
    buses: opened.flatMap((bus) => (bus instanceof Error ? [] : bus)),
    problems: opened.flatMap((bus) => (bus instanceof Error ? explain(bus).message : [])),
  };
}
