import { Check, Copy, X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../words.ts";
import { IconButton } from "./frame.tsx";

const ICONS = { ready: Copy, copied: Check, failed: X };

export function CopyButton({ label, text }: { label: string; text(): string | Promise<string> }): VNode {
  const [state, setState] = useState<keyof typeof ICONS>("ready");
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(await text());
      setState("copied");
    } catch {
      setState("failed");
    }
    setTimeout(() => setState("ready"), 2_000);
  };
  const title = state === "failed" ? t("Not copied. Select the text and copy it.") : label;
  return <IconButton icon={ICONS[state]} label={title} onClick={copy} />;
}
