// The third project: joins the frames into one animated picture, and delivers it to the whole group.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { appendBoard, findRoot, sendDelivery } from "agent-bus";
import { nextDelivery } from "./next-delivery.mjs";

const root = findRoot();

await nextDelivery(root, "assembler", (list) => {
  const { secondsPerFrame, frames } = JSON.parse(readFileSync(list, "utf8"));
  const layers = frames.map((frame, index) => {
    const show = `<set attributeName="opacity" to="1" begin="${index * secondsPerFrame}s"/>`;
    return `<g opacity="0">${show}${readFileSync(join(dirname(list), frame), "utf8")}</g>`;
  });
  writeFileSync(
    "film.svg",
    `<svg xmlns="http://www.w3.org/2000/svg" width="640" height="360">${layers.join("")}</svg>`,
  );
  appendBoard(root, "film", { from: "assembler", kind: "fact", text: `The film has ${frames.length} frames.` });
  sendDelivery(root, "assembler", "#film", { file: "film.svg", subject: "The film" });
  console.log("assembler: assembled film.svg");
});
