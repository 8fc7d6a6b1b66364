// Wine has no PowerShell. Compiled and put in its place, this answers the process query from Wine's real processes.
import { dlopen, ptr } from "bun:ffi";
import { writeSync } from "node:fs";

const { NtQuerySystemInformation, NtQueryInformationProcess } = dlopen("ntdll.dll", {
  NtQuerySystemInformation: { args: ["i32", "ptr", "u32", "ptr"], returns: "i32" },
  NtQueryInformationProcess: { args: ["u64", "i32", "ptr", "u32", "ptr"], returns: "i32" },
}).symbols;
const { OpenProcess, ReadProcessMemory } = dlopen("kernel32.dll", {
  OpenProcess: { args: ["u32", "i32", "u32"], returns: "u64" },
  ReadProcessMemory: { args: ["u64", "u64", "ptr", "u64", "ptr"], returns: "i32" },
}).symbols;

const QUERY_AND_READ = 0x410;
const ALL_PROCESSES = 5;
const MS_FROM_1601_TO_1970 = 11_644_473_600_000n;

/** From the process's parameter block. The offsets here and below are those of x64. */
function pathAndCommandLine(pid) {
  const handle = OpenProcess(QUERY_AND_READ, 0, pid);
  const read = (address, length) => {
    const bytes = Buffer.alloc(length + 1);
    ReadProcessMemory(handle, address, ptr(bytes), length, null);
    return bytes.subarray(0, length);
  };
  const basics = Buffer.alloc(48);
  NtQueryInformationProcess(handle, 0, ptr(basics), basics.length, null);
  const parameters = read(basics.readBigUInt64LE(8) + 0x20n, 8).readBigUInt64LE(0);
  const texts = read(parameters + 0x60n, 32);
  return [0, 16].map((at) => read(texts.readBigUInt64LE(at + 8), texts.readUInt16LE(at)).toString("utf16le"));
}

const table = Buffer.alloc(2 ** 22);
NtQuerySystemInformation(ALL_PROCESSES, ptr(table), table.length, null);
for (let at = 0, size = 1; size > 0; at += size) {
  size = table.readUInt32LE(at);
  const [pid, parent] = [80, 88].map((field) => Number(table.readBigUInt64LE(at + field)));
  const start = table.readBigInt64LE(at + 32) / 10_000n - MS_FROM_1601_TO_1970;
  const [path, line] = pathAndCommandLine(pid);
  const row = [pid, parent, start, path.split("\\").at(-1), path, line.replace(/[\r\n]/g, " ")];
  if (pid > 0) writeSync(1, `${row.join("|")}\r\n`);
}
