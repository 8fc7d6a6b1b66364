import { claude } from "./claude.ts";
import { codebuddy } from "./codebuddy.ts";
import { codex } from "./codex.ts";
import { dsh } from "./dsh/host.ts";
import { gemini } from "./gemini.ts";
import type { Host } from "./host.ts";
import { openclaw } from "./openclaw.ts";
import { opencode } from "./opencode.ts";

export const HOSTS: readonly Host[] = [claude, codex, gemini, codebuddy, opencode, openclaw, dsh];

export function findHost(id: string): Host | undefined {
  return HOSTS.find((host) => host.id === id.toLowerCase());
}
