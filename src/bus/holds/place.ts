import { statSync } from "node:fs";
import { dirname, extname, join, relative } from "node:path";
import { BusError } from "../../errors.ts";
import { findCheckout } from "../../system/git/checkout.ts";
import { nearestRealPath, resolveAsSystem } from "../../system/paths.ts";
import { quote } from "../../text.ts";
import { type Bus, folderOnBus } from "../layout.ts";

/** What a path or glob refers to, in the one spelling that all worktrees, symlinks and copies of the bus share. */
export interface Place {
  /** As the bus stores a folder, by way of the main checkout. */
  readonly path: string;
  readonly kind: "file" | "folder" | "glob";
  /** The top of its repository, spelled likewise; null outside any. */
  readonly repo: string | null;
}

const MAX_PATH_LENGTH = 4_096;

/** `literal` is for paths that come from a tool or from git, in which `*` and `[` are only characters. */
export function placeOf(bus: Bus, cwd: string, typed: string, literal = false): Place {
  if (!typed.trim() || typed.length > MAX_PATH_LENGTH || typed.includes("\0"))
    throw new BusError(
      "invalid_input",
      `${quote(typed)} is not a path. Give a file, a folder or a quoted glob such as 'src/**/*.ts'.`,
    );
  const absolute = resolveAsSystem(cwd, typed);
  const nearest = nearestRealPath(absolute);
  if (!nearest)
    throw new BusError("invalid_input", `${quote(absolute)} is on no disk of this machine. Check the path.`);
  const { real, rest } = nearest;
  const isFolder = statSync(real).isDirectory();
  const checkout = findCheckout(isFolder ? real : dirname(real));
  const top = checkout?.main ?? checkout?.top;
  const shared = checkout && top ? join(top, relative(checkout.top, real), rest) : join(real, rest);
  const spell = (path: string): string => folderOnBus(bus, path).normalize("NFC");
  const kind = kindOf(typed, rest, isFolder, literal);
  const contents = kind === "glob" && /[\\/]$/.test(typed) && !shared.endsWith("**") ? "/**" : "";
  return { path: spell(shared) + contents, kind, repo: top ? spell(top) : null };
}

function kindOf(typed: string, missingPart: string, existingIsFolder: boolean, literal: boolean): Place["kind"] {
  if (!missingPart) return existingIsFolder ? "folder" : "file";
  if (literal) return "file";
  if (/[*?[{]/.test(missingPart)) return "glob";
  // What does not exist yet can be told only by its name.
  return /[\\/]$/.test(typed) || !extname(missingPart) ? "folder" : "file";
}
