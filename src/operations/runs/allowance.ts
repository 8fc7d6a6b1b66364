import * as v from "valibot";
import { texts, toggle } from "../fields.ts";

/** The flags of every verb that starts runs. One that is given `allow` calls `requireMay(context, "allow")`. */
export const allowanceFields = {
  allow: v.optional(texts("with edit, also let it run exactly this command, unsandboxed", { value: "COMMAND" })),
  ask: toggle("with edit, wait up to 10 minutes for agents approve instead of refusing what else it wants"),
};
