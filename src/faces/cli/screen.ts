import type { Screen } from "../../operations/operation.ts";
import type { View } from "../../operations/text/view.ts";
import { heightOf } from "../../operations/text/width.ts";
import { STDOUT, writeAll } from "../../system/stdio.ts";

const ENTER = "\u001b[?1049h\u001b[?25l";
const LEAVE = "\u001b[?25h\u001b[?1049l";
const HOME_AND_CLEAR = "\u001b[H\u001b[J";

/** Takes over the terminal until it is closed or this process exits, and then puts back what was on it. */
export function openScreen(view: View, draw: (view: View) => readonly string[]): Screen {
  let shown = "";
  let isOpen = true;
  const redraw = (): void => {
    const lines = [...draw(view)];
    while (lines.length > 1 && heightOf(lines, view) > view.rows()) lines.pop();
    const text = lines.join("\n");
    if (text !== shown) writeAll(STDOUT, HOME_AND_CLEAR + text);
    shown = text;
  };
  const afterResize = (): void => {
    shown = "";
    redraw();
  };
  // Ctrl-Z hands the terminal back to the shell until `fg`.
  const suspend = (): void => {
    writeAll(STDOUT, LEAVE);
    process.kill(process.pid, "SIGSTOP");
    writeAll(STDOUT, ENTER);
    afterResize();
  };
  const close = (): void => {
    process.stdout.off("resize", afterResize);
    process.off("SIGTSTP", suspend);
    if (isOpen) writeAll(STDOUT, LEAVE);
    isOpen = false;
  };
  writeAll(STDOUT, ENTER);
  process.stdout.on("resize", afterResize);
  process.on("SIGTSTP", suspend);
  process.once("exit", close);
  return { redraw, close };
}
