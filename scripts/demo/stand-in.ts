// Plays the demo's agents. It is a script and no model: it reads a prompt on stdin, and does what it was written to do.
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const prompt = readFileSync(0, "utf8");
const task = /^Task (\w+):/.exec(prompt)?.[1];

function write(name: string, code: string, call: string, expected: string): string {
  writeFileSync(`${name}.js`, `${code}\n`);
  const imports = `import { expect, test } from "bun:test";\nimport { ${name} } from "./${name}.js";`;
  writeFileSync(`${name}.test.js`, `${imports}\ntest("${name}", () => expect(${call}).toBe(${expected}));\n`);
  return `Wrote ${name}.js, with a test.`;
}

const TASKS: Record<string, () => string> = {
  total: () => write("total", "export const total = (all) => all.reduce((a, b) => a + b, 0);", "total([1, 2])", "3"),
  // The first try is wrong, so that the check has something to catch.
  tax: () => write("tax", `export const tax = (cents) => cents / ${existsSync("tax.js") ? 5 : 50};`, "tax(100)", "20"),
  receipt: () => {
    const imports = 'import { tax } from "./tax.js";\nimport { total } from "./total.js";';
    return write(
      "receipt",
      `${imports}\nexport const receipt = (all) => total(all) + tax(total(all));`,
      "receipt([100])",
      "120",
    );
  },
};

if (process.argv[2] === "review") console.log("It does what the task asks.\nAPPROVE");
else console.log(TASKS[task ?? ""]?.() ?? "In cents, as whole numbers.");
