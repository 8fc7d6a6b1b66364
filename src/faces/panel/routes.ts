import * as group from "../../operations/groups/group.ts";
import { holds } from "../../operations/holds/holds.ts";
import { answer, ask } from "../../operations/mail/ask.ts";
import { send } from "../../operations/mail/send.ts";
import { show } from "../../operations/mail/show.ts";
import { approve, deny } from "../../operations/runs/approve.ts";
import { cancel } from "../../operations/runs/cancel.ts";
import { diff, discard, land } from "../../operations/runs/land.ts";
import { probe } from "../../operations/runs/probe.ts";
import { send as followUp } from "../../operations/runs/run.ts";
import { status as listRuns } from "../../operations/runs/status.ts";
import { add as addTask } from "../../operations/tasks/add.ts";
import { show as showTask } from "../../operations/tasks/look.ts";
import { cancel as cancelTask, reopen } from "../../operations/tasks/steer.ts";
import { resume, stop } from "../../operations/wake/stop.ts";
import { wake } from "../../operations/wake/wake.ts";
import { board } from "./routes/board.ts";
import { history, locate, read, thread } from "./routes/conversation.ts";
import { candidates, editGroup, invite, wakes } from "./routes/members.ts";
import { asks, changes, overview, people } from "./routes/overview.ts";
import { remember, remembered } from "./routes/remembered.ts";
import type { Route } from "./routes/route.ts";
import { spending, start, transcript, turnTexts } from "./routes/runs.ts";
import { search } from "./routes/search.ts";
import { setSetting, settings } from "./routes/settings.ts";
import { dismissFailure, retryWake, status } from "./routes/status.ts";
import { tasks } from "./routes/tasks.ts";

/** All that the page can do. Each is served as `POST /api/NAME`, and the page's calls take their types from here. */
export const ROUTES = {
  overview,
  changes,
  status,
  stop,
  resume,
  "wake/retry": retryWake,
  remembered,
  remember,
  history,
  locate,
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
  "group/edit": editGroup,
  "group/delete": group.remove,
  wake,
  wakes,
  "agents/probe": probe,
  "agents/status": listRuns,
  "agents/transcript": transcript,
  "agents/spending": spending,
  "agents/cancel": cancel,
  "agents/send": followUp,
  "agents/start": start,
  "agents/texts": turnTexts,
  "agents/approve": approve,
  "agents/deny": deny,
  "agents/dismiss": dismissFailure,
  "agents/diff": diff,
  "agents/land": land,
  "agents/discard": discard,
  tasks,
  "task/show": showTask,
  "task/add": addTask,
  "task/reopen": reopen,
  "task/cancel": cancelTask,
  settings,
  "settings/set": setSetting,
} satisfies Record<string, Route>;
