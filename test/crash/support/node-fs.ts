// What the product uses of node:fs, in terms of the calls of a MemoryDisk.
import { constants } from "node:fs";
import { ignoreCodes, systemCode } from "../../../src/errors.ts";
import { systemError } from "./memory-disk.ts";

function stats({ isFolder, ...rest }) {
  return { ...rest, uid: 1000, gid: 1000, mode: 0o755, isDirectory: () => isFolder, isFile: () => !isFolder };
}

/** `call(name, ...args)` reaches the disk, and `proc(path)` gives a file under /proc. */
export function nodeFs(call, proc) {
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
    realpathSync: { native: (path) => stat(path) && path },
    readdirSync: (path) => [...call("list", path)],
    openSync(path, flags) {
      if (flags === "wx") return call("create", path, constants.O_EXCL);
      return flags & constants.O_CREAT ? call("create", path, flags) : call("open", path);
    },
    closeSync() {},
    // The model has no modes.
    chmodSync() {},
    readSync(file, into, offset, length, position) {
      const bytes = call("read", file).subarray(position, position + length);
      into.set(bytes, offset);
      return bytes.length;
    },
    readFileSync: (file) => (typeof file === "string" ? proc(file) : call("read", file)),
    readlinkSync: proc,
    writeFileSync: (file, text) => call("write", file, text),
    fsyncSync: (file) => call("fsync", file),
    linkSync: (from, to) => call("link", from, to),
    renameSync: (from, to) => call("rename", from, to),
    unlinkSync: (path) => call("unlink", path),
    rmdirSync: (path) => call("rmdir", path),
    mkdirSync: (path, options) => ignoreCodes(options?.recursive ? ["EEXIST"] : [], () => call("mkdir", path)),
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
