import { parse, patch } from "@decimalturn/toml-patch";
import type { Format } from "../../sessions/setup/settings.ts";

export const toml: Format = {
  // Its tables have no prototype, and would compare unequal to ours.
  parse: (text) => structuredClone(parse(text)),
  rewrite: (text, wanted) => patch(text, wanted, { inlineTableStart: 3 }),
};
