const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|COOKIE/i;

/** Hides what looks like a key, and the value of each variable, ours or in `more`, that is named like one. */
export function withoutSecrets(text: string, more: Readonly<Record<string, string>> = {}): string {
  let safe = text;
  for (const [name, value = ""] of [...Object.entries(more), ...Object.entries(process.env)]) {
    if (value.length >= 6 && SECRET_NAME.test(name)) safe = safe.replaceAll(value, "[hidden]");
  }
  return safe.replace(/(?<=:\/\/)[^\s/]+(?=@)|(?<=Bearer )\S+|\bsk-[\w-]{8,}/g, "[hidden]");
}
