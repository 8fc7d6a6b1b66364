import type { Host } from "../sessions/host.ts";
import { claude } from "./claude/vendor.ts";
import { codebuddy } from "./codebuddy/vendor.ts";
import { codex } from "./codex/vendor.ts";
import { copilot } from "./copilot/vendor.ts";
import { cursor } from "./cursor/vendor.ts";
import { dsh } from "./dsh/vendor.ts";
import { gemini } from "./gemini/vendor.ts";
import { openclaw } from "./openclaw/vendor.ts";
import { opencode } from "./opencode/vendor.ts";
import { others } from "./others/vendor.ts";
import { qwen } from "./qwen/vendor.ts";
import type { Family, Vendor } from "./vendor.ts";

/** A vendor is its folder and its place in this list. This file is all that the folders below vendors/ see of them. */
export const VENDORS: readonly Vendor[] = [
  claude,
  codex,
  gemini,
  copilot,
  qwen,
  cursor,
  opencode,
  codebuddy,
  openclaw,
  dsh,
  others,
];

export const HOST_IDS: readonly string[] = VENDORS.flatMap(({ id, host }) => (host ? id : []));

export const FAMILIES: Readonly<Record<string, Family>> = Object.assign({}, ...VENDORS.map(({ families }) => families));

export function loadHosts(): Promise<Host[]> {
  return Promise.all(VENDORS.flatMap(({ host }) => host?.() ?? []));
}

export async function loadHost(id: string): Promise<Host | undefined> {
  return VENDORS.find((vendor) => vendor.id === id.toLowerCase())?.host?.();
}

/** The folders of one kind, from every vendor. */
export function vendorFolders(kind: keyof NonNullable<Vendor["folders"]>): string[] {
  return VENDORS.flatMap(({ folders }) => folders?.[kind] ?? []);
}

/** The variables of one kind, from every vendor. */
export function vendorVariables(kind: keyof NonNullable<Vendor["variables"]>): string[] {
  return [...new Set(VENDORS.flatMap(({ variables }) => variables?.[kind] ?? []))];
}
