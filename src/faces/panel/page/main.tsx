import { render } from "preact";
import { stayLive } from "./api.ts";
import { App } from "./app.tsx";
import { followRemembered } from "./remembered.ts";

/** The second half of a double click would press whatever the first half has put under the pointer. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button:not(.repeats), a")) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", ignoreSecondClick, { capture: true });
render(<App />, document.body);
void followRemembered();
void stayLive();
