import { render } from "preact";
import { stayLive } from "./api.ts";
import { App } from "./app.tsx";

render(<App />, document.body);
void stayLive();
