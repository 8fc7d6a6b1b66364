// The floor: what any Bun program must spend on a job, with no parsing, checks, locks, log or rendering.
//   floor send FOLDER [-]   write, link and flush one message, with its body from stdin after `-`
//   floor recv FOLDER       print and archive whatever is there
//   floor state FOLDER      read one small file, and replace it durably
//   floor list FOLDER       count the files in its inbox
//   floor                   start and print a line
import {
  appendFileSync,
  closeSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";

function flushFolder(folder: string): void {
  const fd = openSync(folder, "r");
  fsyncSync(fd);
  closeSync(fd);
}

/** `indexes` are other folders to link it into and flush, as an ask or an answer needs. */
export function bareSend(folder: string, body: string, indexes: readonly string[] = []): string {
  const id = `${Date.now()}-${Math.random()}`;
  const text = JSON.stringify({
    v: 1,
    id,
    kind: "announce",
    from: "web",
    to: { direct: "api" },
    subject: "A subject",
    body,
  });
  const fd = openSync(`${folder}/tmp/${id}`, "wx");
  writeFileSync(fd, text);
  for (const index of indexes) linkSync(`${folder}/tmp/${id}`, `${folder}/${index}/${id}`);
  linkSync(`${folder}/tmp/${id}`, `${folder}/inbox/${id}.json`);
  fsyncSync(fd);
  closeSync(fd);
  for (const index of indexes) flushFolder(`${folder}/${index}`);
  flushFolder(`${folder}/inbox`);
  unlinkSync(`${folder}/tmp/${id}`);
  return id;
}

export function bareRecv(folder: string, print: (messages: unknown[]) => void): void {
  const files = readdirSync(`${folder}/inbox`);
  for (const file of files) linkSync(`${folder}/state.json`, `${folder}/claims/${file}`);
  print(files.map((file) => JSON.parse(readFileSync(`${folder}/inbox/${file}`, "utf8"))));
  for (const file of files) {
    renameSync(`${folder}/inbox/${file}`, `${folder}/archive/${file}`);
    unlinkSync(`${folder}/claims/${file}`);
  }
}

/** As `bareSend` and `bareRecv`, with the other calls that PROTOCOL.md prescribes: an owner, a second listing, the log. */
export function protocolRound(folder: string, bodies: readonly string[]): void {
  const log = (): void => appendFileSync(`${folder}/log`, '{"at":"2026-10-18T03:45:12.000Z","op":"send"}\n');
  for (const body of bodies) {
    bareSend(folder, body);
    log();
  }
  const owner = `${folder}/tmp/owner`;
  mkdirSync(owner);
  writeFileSync(`${owner}/card`, '{"pid":1}');
  readdirSync(`${folder}/inbox`);
  bareRecv(folder, () => {});
  log();
  unlinkSync(`${owner}/card`);
  rmdirSync(owner);
}

function bareState(folder: string): string {
  const text = readFileSync(`${folder}/state.json`, "utf8");
  const fd = openSync(`${folder}/tmp/state`, "w");
  writeFileSync(fd, text);
  fsyncSync(fd);
  closeSync(fd);
  renameSync(`${folder}/tmp/state`, `${folder}/state.json`);
  flushFolder(folder);
  return text;
}

if (import.meta.main) {
  const [job, folder = "", dash] = process.argv.slice(2);
  const print = (text: string): void => writeFileSync(1, `${text}\n`);
  if (job === "send") print(bareSend(folder, dash ? readFileSync(0, "utf8") : "A body"));
  else if (job === "recv") bareRecv(folder, (messages) => print(JSON.stringify(messages)));
  else if (job === "state") print(bareState(folder));
  else if (job === "list") print(String(readdirSync(`${folder}/inbox`).length));
  else print("ok");
}
