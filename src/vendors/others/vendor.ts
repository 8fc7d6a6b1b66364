// The agents that need no code of their own: those that speak plain ACP, and any command.

import type { Descriptor } from "../../runs/descriptors.ts";
import { acpAgent, appAgent, type Vendor } from "../vendor.ts";

const QODER_CN_SCRIPT =
  "app.asar.unpacked/node_modules/@qoder-ai/qoder-cn-agent-sdk/dist/_worker/qoder-worker-runtime.obf.mjs";

function undrivable(id: string, name: string, unsupported: string): Descriptor {
  return { id, name, family: "generic", command: { executable: id }, unsupported };
}

export const others: Vendor = {
  id: "others",
  agents: () => [
    acpAgent("hermes", "Hermes", "hermes acp"),
    acpAgent("kimi", "Kimi CLI", "kimi acp"),
    acpAgent("kiro", "Kiro CLI", "kiro-cli acp"),
    acpAgent("qoder", "Qoder CLI", "qodercli --acp"),
    acpAgent("qoderclicn", "Qoder CLI CN", "qoderclicn --acp"),
    {
      ...appAgent("qoder-cn", "Qoder CN", "acp", QODER_CN_SCRIPT, "--acp"),
      permissions: ["full"],
      login: "run qoderclicn login",
    },
    acpAgent("trae", "Trae CLI", "traecli acp serve"),
    acpAgent("grok", "Grok CLI", "grok --no-auto-update agent stdio"),
    acpAgent("qwenpaw", "QwenPaw", "qwenpaw acp"),
    acpAgent("reasonix", "Reasonix", "reasonix acp"),
    acpAgent("mcode", "MCode", "mcode acp"),
    acpAgent("dim", "Dim", "dim acp"),
    acpAgent("cline", "Cline", "cline --acp"),
    acpAgent("goose", "goose", "goose acp"),
    acpAgent("droid", "Factory Droid", "droid exec --output-format acp-daemon"),
    acpAgent("auggie", "Auggie CLI", "auggie --acp"),
    { ...acpAgent("vibe", "Mistral Vibe", "vibe-acp"), login: "run vibe in a terminal and sign in" },
    { ...acpAgent("amp", "Amp", "amp-acp"), login: "run amp in a terminal and sign in" },
    { ...acpAgent("pi", "Pi", "pi-acp"), login: "run pi in a terminal and sign in" },
    { id: "generic", name: "Any command", family: "generic", command: { executable: "agent-cli" } },
    undrivable("mimo", "MiMo", "Its agent is sealed inside the desktop app, with no CLI, ACP endpoint or socket."),
    undrivable("zcode", "ZCode", "Its CLI speaks a protocol of its own, for which there is no driver."),
  ],
  families: {
    acp: { asksUs: true, driver: async () => (await import("../../runs/drivers/acp.ts")).driveAcp },
    generic: { driver: async () => (await import("../../runs/drivers/generic.ts")).driveGeneric },
  },
};
