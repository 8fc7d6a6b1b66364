// What the product uses of node:fs, in terms of the calls of a MemoryDisk.
import { constants } from "node:fs";
import { dirname } from "node:path/posix";
import { ignoreCodes, systemCode } from "../../../src/errors.ts";
import { systemError } from "./memory-disk.ts";

function stats({ isFolder, ...rest }) {
  const kind = { isDirectory: () => isFolder, isFile: () => !isFolder, isSymbolicLink: () => false };
  return { ...rest, ...kind, dev: 1, uid: 1000, gid: 1000, mode: 0o700, birthtimeMs: rest.mtimeMs };
}

const { O_APPEND, O_CREAT, O_EXCL, O_TRUNC } = constants;
const FLAGS = { r: 0, w: O_CREAT | O_TRUNC, wx: O_CREAT | O_EXCL, a: O_CREAT | O_APPEND };

/** `call(name, ...args)` reaches the disk, and `proc(path)` gives a file under /proc. */
export function nodeFs(call, proc) {
  const readSoFar = new WeakMap();
  const stat = (path, { throwIfNoEntry = true } = {}) => {
    const found = call("stat", path);
    if (!found && throwIfNoEntry) throw systemError("ENOENT", path);
    return found && stats(found);
  };
  const fs = {
    constants,
    statSync: stat,
    lstatSync: stat,
    fstatSync: (file) => stats(call("fstat", file)),
    existsSync(path) {
      try {
        return call("stat", path) !== undefined;
      } catch (error) {
        if (systemCode(error)) return false;
        throw error;
      }
    },
    realpathSync: Object.assign((path) => stat(path) && path, { native: (path) => stat(path) && path }),
    accessSync: (path) => void stat(path),
    statfsSync: () => ({ type: 0xef53, bsize: 4096, bavail: 2 ** 20, blocks: 2 ** 21 }),
    readdirSync: (path, options) =>
      call("list", path).map((name) => (options?.withFileTypes ? { name, ...stat(`${path}/${name}`) } : name)),
    openSync(path, named) {
      const flags = FLAGS[named] ?? named;
      return flags & O_CREAT ? call("create", path, flags) : call("open", path);
    },
    closeSync() {},
    // The model has no modes.
    chmodSync() {},
    fchmodSync() {},
    readSync(file, into, offset = 0, length = into.length - offset, position = undefined) {
      const start = position ?? readSoFar.get(file) ?? 0;
      const bytes = call("read", file).subarray(start, start + length);
      if (position === undefined) readSoFar.set(file, start + bytes.length);
      into.set(bytes, offset);
      return bytes.length;
    },
    readFileSync(file, encoding) {
      if (file.startsWith?.("/proc/")) return proc(file);
      const bytes = call("read", file.node ? file : call("open", file));
      return encoding ? bytes.toString() : bytes;
    },
    readlinkSync(path) {
      if (path.startsWith("/proc/")) return proc(path);
      throw systemError(stat(path) && "EINVAL", path);
    },
    writeFileSync: (file, text, { flag = "w" } = {}) => call("write", file.node ? file : fs.openSync(file, flag), text),
    writeSync(file, bytes, from, length, position) {
      call("write", file, Buffer.from(bytes.subarray(from, from + length)), position);
      return length;
    },
    appendFileSync: (file, text) => fs.writeFileSync(file, text, { flag: "a" }),
    ftruncateSync: (file, length = 0) => call("truncate", file, length),
    fsyncSync: (file) => call("fsync", file),
    linkSync: (from, to) => call("link", from, to),
    renameSync: (from, to) => call("rename", from, to),
    unlinkSync: (path) => call("unlink", path),
    rmdirSync: (path) => call("rmdir", path),
    mkdirSync(path, options) {
      if (!options?.recursive) return void call("mkdir", path);
      if (!fs.existsSync(dirname(path))) fs.mkdirSync(dirname(path), options);
      ignoreCodes(["EEXIST"], () => call("mkdir", path));
    },
    rmSync(path) {
      ignoreCodes(["ENOENT"], () => {
        if (!stat(path).isDirectory()) return fs.unlinkSync(path);
        for (const name of fs.readdirSync(path)) fs.rmSync(`${path}/${name}`);
        fs.rmdirSync(path);
      });
    },
  };
  return fs;
}
