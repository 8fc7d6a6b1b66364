// The first project: writes the contract, delivers it, and waits for the film.
import { writeFileSync } from "node:fs";
import { findRoot, sendDelivery } from "agent-bus";
import { nextDelivery } from "./next-delivery.mjs";

const root = findRoot();
const contract = {
  secondsPerFrame: 1,
  cards: [
    { text: "Three projects", colour: "#1d4ed8" },
    { text: "One bus", colour: "#047857" },
    { text: "Nobody <relays>", colour: "#b91c1c" },
  ],
};

writeFileSync("overlay.json", JSON.stringify(contract, null, 2));
sendDelivery(root, "editor", "renderer", { file: "overlay.json", subject: "Overlay contract" });
console.log("editor: delivered overlay.json");

await nextDelivery(root, "editor", (film) => console.log(`editor: the film is ${film}`));
