// The second project: renders a frame for each card of the contract, and delivers their list.
import { readFileSync, writeFileSync } from "node:fs";
import { findRoot, patchState, sendDelivery } from "agent-bus";
import { nextDelivery } from "./next-delivery.mjs";

const root = findRoot();
const asText = (text) => text.replace(/[<&"]/g, (character) => `&#${character.charCodeAt(0)};`);

await nextDelivery(root, "renderer", (contract) => {
  const { secondsPerFrame, cards } = JSON.parse(readFileSync(contract, "utf8"));
  patchState(root, "renderer", { phase: "working", now: `Rendering ${cards.length} cards` });
  const frames = cards.map(({ text, colour }, index) => {
    const frame = `frame-${index}.svg`;
    writeFileSync(
      frame,
      `<svg xmlns="http://www.w3.org/2000/svg" width="640" height="360">
  <rect width="640" height="360" fill="${asText(colour)}"/>
  <text x="320" y="195" fill="white" font-size="48" text-anchor="middle">${asText(text)}</text>
</svg>`,
    );
    return frame;
  });
  writeFileSync("frames.json", JSON.stringify({ secondsPerFrame, frames }));
  sendDelivery(root, "renderer", "assembler", { file: "frames.json", subject: `${frames.length} frames` });
  patchState(root, "renderer", { phase: "idle", now: "" });
  console.log(`renderer: rendered ${frames.length} frames`);
});
