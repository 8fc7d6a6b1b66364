// The agents that need no code of their own: those that speak plain ACP, and any command.

import type { Permission } from "../../permission.ts";
import type { Descriptor } from "../../runs/descriptors.ts";
import { appAgent, cliAgent, type Vendor } from "../vendor.ts";

/** Nothing makes these agents ask before they act. */
const UNCONFINED: Permission[] = ["full"];

const QODER_CN_SCRIPT =
  "app.asar.unpacked/node_modules/@qoder-ai/qoder-cn-agent-sdk/dist/_worker/qoder-worker-runtime.obf.mjs";

function acp(id: string, name: string, commandLine: string): Descriptor {
  const login = `run ${commandLine.split(" ")[0]} in a terminal and sign in`;
  return { ...cliAgent(id, name, "acp", commandLine, login), permissions: UNCONFINED };
}

function undrivable(id: string, name: string, unsupported: string): Descriptor {
  return { id, name, family: "generic", command: { executable: id }, unsupported };
}

export const others: Vendor = {
  id: "others",
  agents: [
    acp("hermes", "Hermes", "hermes acp"),
    acp("kimi", "Kimi CLI", "kimi acp"),
    acp("kiro", "Kiro CLI", "kiro-cli acp"),
    acp("qoder", "Qoder CLI", "qodercli --acp"),
    acp("qoderclicn", "Qoder CLI CN", "qoderclicn --acp"),
    {
      ...appAgent("qoder-cn", "Qoder CN", "acp", QODER_CN_SCRIPT, "--acp"),
      permissions: UNCONFINED,
      login: "run qoderclicn login",
    },
    acp("trae", "Trae CLI", "traecli acp serve"),
    acp("grok", "Grok CLI", "grok --no-auto-update agent stdio"),
    acp("qwenpaw", "QwenPaw", "qwenpaw acp"),
    acp("reasonix", "Reasonix", "reasonix acp"),
    acp("mcode", "MCode", "mcode acp"),
    acp("dim", "Dim", "dim acp"),
    { id: "generic", name: "Any command", family: "generic", command: { executable: "agent-cli" } },
    undrivable("mimo", "MiMo", "Its agent is sealed inside the desktop app, with no CLI, ACP endpoint or socket."),
    undrivable("zcode", "ZCode", "Its CLI speaks a protocol of its own, for which there is no driver."),
  ],
  families: {
    acp: { asksUs: true, driver: async () => (await import("../../runs/drivers/acp.ts")).driveAcp },
    generic: { driver: async () => (await import("../../runs/drivers/generic.ts")).driveGeneric },
  },
};
