import { expand } from "brace-expansion";
import picomatch from "picomatch/posix.js";
import { IGNORES_CASE } from "../../system/platform.ts";
import type { Place } from "./place.ts";

const WILDCARD = /[*?[\]{}]/;
/** What a pattern may read as more than a character. */
const SPECIAL = /[*?[\]{}()\\|"+@!$^]/;
const MAX_ALTERNATIVES = 256;

/** One step of a path. A glob's steps may have wildcards, and `**` stands for any number of steps. */
interface Step {
  readonly text: string;
  readonly wild: boolean;
}

const EVERYTHING: Step = { text: "**", wild: true };

/** Each of `places` with each of `others` that it overlaps, in that order. Only those that begin alike are compared. */
export function overlappingPairs<T extends Place>(places: readonly Place[], others: readonly T[]): [Place, T][] {
  const wanted = places.map((place) => ({ place, start: literalStart(place), found: [] as T[] }));
  const byStart = wanted.toSorted((a, b) => (a.start < b.start ? -1 : +(a.start > b.start)));
  // Every prefix of a text sorts no later than it. So follow `parents` from the start before it to find them all.
  const parents: number[] = [];
  const longestWithin = (text: string, from: number): number => {
    let index = from;
    while (index >= 0 && !text.startsWith(byStart[index]?.start ?? "")) index = parents[index] ?? -1;
    return index;
  };
  for (const [index, { start }] of byStart.entries()) parents.push(longestWithin(start, index - 1));
  for (const other of others) {
    const start = literalStart(other);
    const compare = (index: number): void => {
      const one = byStart[index];
      if (one && overlaps(one.place, other)) one.found.push(other);
    };
    const first = firstNotBefore(byStart, start);
    for (let index = first; byStart[index]?.start.startsWith(start); index++) compare(index);
    for (let index = longestWithin(start, first - 1); index >= 0; index = parents[index] ?? -1) compare(index);
  }
  return wanted.flatMap(({ place, found }) => found.map((other): [Place, T] => [place, other]));
}

function firstNotBefore(sorted: readonly { start: string }[], start: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle]?.start ?? "") < start) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The text with which all that lies in a place begins. Two places can overlap only if one's begins the other's. */
function literalStart(place: Place): string {
  const path = comparable(place);
  if (path === "." || path.startsWith("..")) return "";
  const special = place.kind === "glob" ? path.search(SPECIAL) : -1;
  return special < 0 ? `${path}/` : path.slice(0, special);
}

/** Whether some file could be in both places. */
export function overlaps(a: Place, b: Place): boolean {
  const [first, second] = [comparable(a), comparable(b)];
  if (a.kind !== "glob" && b.kind !== "glob") return contains(first, second) || contains(second, first);
  // Most pairs part ways before any wildcard, and are told apart without compiling one.
  const [start, otherStart] = [fixedStart(a, first), fixedStart(b, second)];
  if (!contains(start, otherStart) && !contains(otherStart, start)) return false;
  if (start.startsWith("..") !== otherStart.startsWith("..")) return true;
  const [mine, theirs] = [alternatives(a, first), alternatives(b, second)];
  return (
    mine.some((steps) => theirs.some((other) => canMeet(steps, other))) ||
    matchesFolderOf(mine, second) ||
    matchesFolderOf(theirs, first)
  );
}

/** Whether a pattern matches a folder above `path`, as `*.app` does for `My.app/Contents`. */
function matchesFolderOf(patterns: readonly Step[][], path: string): boolean {
  const folder = plainSteps(path).slice(0, -1);
  return folder.length > 0 && patterns.some((steps) => canMeet([...steps, EVERYTHING], folder));
}

function plainSteps(path: string): Step[] {
  return path === "." ? [] : path.split("/").map((text) => ({ text, wild: false }));
}

function comparable({ path }: Place): string {
  return IGNORES_CASE ? path.toLowerCase() : path;
}

function contains(folder: string, path: string): boolean {
  if (folder === ".") return path !== ".." && !path.startsWith("../");
  // The bus root may lie inside its repository, which makes `..` a folder that holds it.
  if (/^\.\.(\/\.\.)*$/.test(folder)) return !`${path}/`.startsWith(`${folder}/../`);
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/");
}

function fixedStart({ kind }: Place, path: string): string {
  if (kind !== "glob") return path;
  return path.slice(0, Math.max(0, path.lastIndexOf("/", path.search(WILDCARD)))) || ".";
}

function alternatives({ kind }: Place, path: string): Step[][] {
  if (kind !== "glob") return [kind === "folder" ? [...plainSteps(path), EVERYTHING] : plainSteps(path)];
  const patterns = expand(path, { max: MAX_ALTERNATIVES });
  if (patterns.length >= MAX_ALTERNATIVES) return [[EVERYTHING]];
  return patterns.map((pattern) => {
    const steps = pattern.split("/").map((text) => ({ text, wild: WILDCARD.test(text) }));
    // With no extension, as in `src/*` or `api-*`, it names folders too, and a folder is held with all that is in it.
    return /\.[^/]*$/.test(pattern) ? steps : [...steps, EVERYTHING];
  });
}

function canMeet(a: readonly Step[], b: readonly Step[]): boolean {
  const isDeep = (step: Step | undefined): boolean => step?.wild === true && step.text === "**";
  // Positions in both paths that one file could have reached. Iterating a Set also visits what is added on the way.
  const width = b.length + 1;
  const reached = new Set([0]);
  for (const position of reached) {
    const [i, j] = [Math.floor(position / width), position % width];
    const [mine, theirs] = [a[i], b[j]];
    if (!mine && !theirs) return true;
    if (isDeep(mine) || isDeep(theirs)) {
      if (mine) reached.add(position + width);
      if (theirs) reached.add(position + 1);
    } else if (mine && theirs && stepsMeet(mine, theirs)) reached.add(position + width + 1);
  }
  return false;
}

function stepsMeet(a: Step, b: Step): boolean {
  if (a.text === b.text) return true;
  if (a.wild !== b.wild)
    return picomatch.isMatch((a.wild ? b : a).text, (a.wild ? a : b).text, {
      dot: true,
      nonegate: true,
      noextglob: true,
    });
  if (!a.wild) return false;
  // Two wildcards are taken to meet unless their fixed starts or ends rule it out.
  const [mine, theirs] = [a.text.split(WILDCARD), b.text.split(WILDCARD)];
  const [start = "", otherStart = "", end = "", otherEnd = ""] = [mine[0], theirs[0], mine.at(-1), theirs.at(-1)];
  return (
    (start.startsWith(otherStart) || otherStart.startsWith(start)) && (end.endsWith(otherEnd) || otherEnd.endsWith(end))
  );
}
