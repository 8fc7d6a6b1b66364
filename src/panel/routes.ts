import { cancel } from "../operations/agents/cancel.ts";
import { probe } from "../operations/agents/probe.ts";
import { send as followUp } from "../operations/agents/run.ts";
import { status } from "../operations/agents/status.ts";
import { answer, ask } from "../operations/ask.ts";
import { board } from "../operations/board.ts";
import * as group from "../operations/group.ts";
import { holds } from "../operations/holds.ts";
import { send } from "../operations/send.ts";
import { show } from "../operations/show.ts";
import { wake } from "../operations/wake.ts";
import { history, read, search, thread } from "./operations/conversation.ts";
import { candidates, invite } from "./operations/members.ts";
import { asks, changes, overview, people } from "./operations/overview.ts";
import type { Route } from "./operations/route.ts";
import { spending, transcript } from "./operations/runs.ts";
import { setSetting, settings } from "./operations/settings.ts";

/** All that the page can do. Each is served as `POST /api/NAME`, and the page's calls take their types from here. */
export const ROUTES = {
  overview,
  changes,
  history,
  thread,
  search,
  read,
  asks,
  candidates,
  send,
  ask,
  answer,
  show,
  people,
  board,
  holds,
  "group/create": group.create,
  "group/add": group.add,
  "group/invite": invite,
  "group/rm": group.rm,
  "group/rename": group.rename,
  "group/delete": group.remove,
  wake,
  "agents/probe": probe,
  "agents/status": status,
  "agents/transcript": transcript,
  "agents/spending": spending,
  "agents/cancel": cancel,
  "agents/send": followUp,
  settings,
  "settings/set": setSetting,
} satisfies Record<string, Route>;
