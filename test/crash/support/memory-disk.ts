// A file system in memory that knows what has been flushed, and so what a power cut would leave.
import { constants } from "node:fs";

const EMPTY = Buffer.alloc(0);

export function systemError(code, about = "") {
  return Object.assign(new Error(`${code}: ${about}`), { code });
}

let inodes = 0;

const newFolder = () => ({ ino: ++inodes, names: new Map(), flushed: new Map(), tied: [] });

const routes = new Map();

function routeOf(path) {
  const folders = path.split("/").slice(1);
  return { name: folders.pop(), folders };
}

/** The calls that change something. */
export const WRITES = new Set(["create", "write", "truncate", "fsync", "link", "rename", "unlink", "mkdir", "rmdir"]);

export class MemoryDisk {
  root = newFolder();
  hasLinks = true;
  now = () => 0;

  /** A copy in which everything has been flushed. */
  copy() {
    const copies = new Map();
    const copyOf = (node) => {
      if (!copies.has(node)) {
        const names = node.names && new Map([...node.names].map(([name, child]) => [name, copyOf(child)]));
        copies.set(
          node,
          names ? { ino: node.ino, names, flushed: new Map(names), tied: [] } : { ...node, flushed: node.data },
        );
      }
      return copies.get(node);
    };
    return Object.assign(new MemoryDisk(), { root: copyOf(this.root), hasLinks: this.hasLinks });
  }

  /** Tears what was not flushed. Each folder's unflushed names survive only where `survives` says so. */
  cutPower(survives) {
    for (const node of this.nodes("names")) if (node.names && survives()) this.fsync({ node });
    for (const node of this.nodes("flushed")) {
      if (node.names) Object.assign(node, { names: new Map(node.flushed), tied: [] });
      else node.data = node.flushed = node.flushed ?? node.data.subarray(0, node.data.length >> 1);
    }
  }

  contents({ names, data } = this.root) {
    return names ? `{${[...names].map(([name, child]) => `${name}:${this.contents(child)}`).sort()}}` : Bun.hash(data);
  }

  nodes(by) {
    const nodes = new Set([this.root]);
    for (const node of nodes) if (node.names) for (const child of node[by].values()) nodes.add(child);
    return nodes;
  }

  /** The folder that holds `path`, its name there, and what bears that name. */
  locate(path) {
    if (!routes.has(path)) routes.set(path, routeOf(path));
    const { folders, name } = routes.get(path);
    let folder = this.root;
    for (const part of folders) {
      folder = part === ".." ? this.parentOf(folder) : folder.names.get(part);
      if (!folder?.names) return { missing: folder ? "ENOTDIR" : "ENOENT" };
    }
    return { folder, name, node: name ? folder.names.get(name) : folder };
  }

  parentOf(child) {
    return [...this.nodes("names")].find(({ names }) => names && [...names.values()].includes(child));
  }

  place(path) {
    const place = this.locate(path);
    if (place.missing) throw systemError(place.missing, path);
    return place;
  }

  existing(path) {
    const place = this.place(path);
    if (!place.node) throw systemError("ENOENT", path);
    return place;
  }

  add(path, node) {
    const place = this.place(path);
    if (place.node) throw systemError("EEXIST", path);
    place.folder.names.set(place.name, node);
    return place;
  }

  stat(path) {
    const { node } = this.locate(path);
    return node && this.fstat({ node });
  }

  fstat({ node }) {
    return { isFolder: !!node.names, ino: node.ino, size: node.data?.length ?? 0, mtimeMs: node.made ?? 0 };
  }

  list(path) {
    const { node } = this.existing(path);
    if (!node.names) throw systemError("ENOTDIR", path);
    // Newest first, so that nothing can lean on the order of a listing.
    return [...node.names.keys()].reverse();
  }

  open(path) {
    return { path, node: this.existing(path).node };
  }

  create(path, flags) {
    if (flags & constants.O_EXCL || !this.place(path).node)
      this.add(path, { ino: ++inodes, data: EMPTY, made: this.now() });
    const { node } = this.existing(path);
    if (node.names) throw systemError("EISDIR", path);
    if (flags & constants.O_TRUNC) node.data = EMPTY;
    return { path, node, appends: !!(flags & constants.O_APPEND) };
  }

  read({ node }) {
    if (node.names) throw systemError("EISDIR");
    return node.data;
  }

  write({ node, appends }, text, at = 0) {
    const bytes = Buffer.from(text);
    const hole = Buffer.alloc(Math.max(0, at - node.data.length));
    node.data = Buffer.concat(
      appends ? [node.data, bytes] : [node.data.subarray(0, at), hole, bytes, node.data.subarray(at + bytes.length)],
    );
  }

  truncate({ node }, length) {
    node.data = node.data.subarray(0, length);
  }

  fsync({ node }) {
    if (!node.names) node.flushed = node.data;
    else for (const name of new Set([...node.names.keys(), ...node.flushed.keys()])) this.flushName(node, name);
    // As on ext4, XFS and btrfs, flushing a new folder also records it in its parent.
    const birth = node.birth;
    node.birth = undefined;
    if (birth) this.flushName(birth.folder, birth.name);
  }

  flushName(folder, name) {
    if (folder.names.has(name)) folder.flushed.set(name, folder.names.get(name));
    else folder.flushed.delete(name);
    // A rename is atomic: neither of its ends reaches the disk without the other.
    for (const tie of folder.tied.filter((tie) => tie.name === name)) {
      folder.tied = folder.tied.filter((other) => other !== tie);
      this.flushName(tie.other.folder, tie.other.name);
    }
  }

  mkdir(path) {
    const node = { ...newFolder(), made: this.now() };
    node.birth = this.add(path, node);
  }

  link(from, to) {
    const { node } = this.existing(from);
    if (this.place(to).node) throw systemError("EEXIST", to);
    if (node.names || !this.hasLinks) throw systemError("EPERM", to);
    this.add(to, node);
  }

  rename(from, to) {
    const [source, target] = [this.existing(from), this.place(to)];
    if (source.node === target.node) return;
    if (target.node?.names && !source.node.names) throw systemError("EISDIR", to);
    if (target.node?.names?.size) throw systemError("ENOTEMPTY", to);
    source.folder.names.delete(source.name);
    target.folder.names.set(target.name, source.node);
    source.folder.tied.push({ name: source.name, other: target });
    target.folder.tied.push({ name: target.name, other: source });
  }

  unlink(path) {
    const { folder, name, node } = this.existing(path);
    if (node.names) throw systemError("EISDIR", path);
    folder.names.delete(name);
  }

  rmdir(path) {
    const { folder, name, node } = this.existing(path);
    if (!node.names || node.names.size > 0) throw systemError(node.names ? "ENOTEMPTY" : "ENOTDIR", path);
    folder.names.delete(name);
  }
}
