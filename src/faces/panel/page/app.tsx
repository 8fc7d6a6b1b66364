import { KeyRound, Unplug, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { changesMade, connection, useLive } from "./api.ts";
import { BusBoard } from "./chat/board.tsx";
import { clearFailure, failures } from "./chat/drafts.ts";
import { DirectChat, GroupChat } from "./chat/rooms.tsx";
import { Thread } from "./chat/thread.tsx";
import { Home } from "./home/home.tsx";
import { StatusContext, useNotices } from "./home/status.ts";
import { StopOrResume } from "./home/stop.tsx";
import { conversationsListed, OverviewContext } from "./overview.ts";
import { DialogHost } from "./parts/dialog.tsx";
import { Empty, EveryBar, IconButton, Problem } from "./parts/frame.tsx";
import { AT, go, linkTo, menuOpen, openThread, place, returnTo } from "./place.ts";
import { isBare } from "./preferences.ts";
import { isRecalled } from "./remembered.ts";
import { Run } from "./runs/run.tsx";
import { Runs } from "./runs/runs.tsx";
import { Sidebar } from "./sidebar.tsx";
import { TaskPage } from "./tasks/task.tsx";
import { Tasks } from "./tasks/tasks.tsx";
import { Asks } from "./views/asks.tsx";
import { Holds } from "./views/holds.tsx";
import { People } from "./views/people.tsx";
import { Search } from "./views/search.tsx";
import { Settings } from "./views/settings.tsx";
import { brief, t } from "./words.ts";

function Current(): VNode {
  const at = place.value.slice(2).find((part) => part.startsWith(AT));
  const [view, name, more] = place.value.filter((part) => part !== at);
  if (view === "group" && name) return <GroupChat name={name} tab={more} at={at?.slice(1)} />;
  if (view === "direct" && name)
    return <DirectChat key={`${name} ${more}`} name={name} other={more} at={at?.slice(1)} />;
  if (view === "board") return <BusBoard />;
  if (view === "people") return <People />;
  if (view === "asks") return <Asks />;
  if (view === "holds") return <Holds />;
  if (view === "search") return <Search inAddress={name} />;
  if (view === "runs") return name ? <Run key={name} id={name} /> : <Runs />;
  if (view === "tasks") return name ? <TaskPage key={name} id={name} /> : <Tasks />;
  if (view === "settings") return <Settings />;
  return <Home />;
}

function onKey(event: KeyboardEvent): void {
  if (document.querySelector("dialog[open]") || event.defaultPrevented || event.isComposing) return;
  if (event.key === "Escape") [openThread.value, menuOpen.value] = [undefined, false];
  else if (event.key === "k" && (event.ctrlKey || event.metaKey)) go("search");
  else if (event.altKey && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    const links = [...document.querySelectorAll<HTMLAnchorElement>("nav a")];
    const index = links.findIndex((link) => link.ariaCurrent) + (event.key === "ArrowDown" ? 1 : -1);
    links.at(index % links.length)?.click();
  } else return;
  event.preventDefault();
}

const TROUBLES = {
  lost: "The panel has stopped. Start it again with: agent-bus ui",
  silent: "The panel is not answering. What you see may be out of date. If it lasts, restart: agent-bus ui",
  no_token: "Open the link that agent-bus ui printed. It changes each time the panel starts.",
} as const;

/** What went wrong out of sight. It lies over the page, so that no control moves when it appears. */
function Banners(): VNode {
  const elsewhere = [...failures.value].filter(([, { view, thread }]) =>
    thread ? thread !== openThread.value : (view || linkTo()) !== linkTo(...place.value),
  );
  return (
    <div class="banners">
      {connection.value !== "live" && (
        <div role="alert">
          <Unplug /> {t(TROUBLES[connection.value])}
        </div>
      )}
      {elsewhere.map(([box, { view, thread }]) => (
        <div role="alert" key={box}>
          {t("A message was not sent. It is still in its box.")}{" "}
          <a
            href={view}
            onClick={(event) => {
              event.preventDefault();
              returnTo(view, thread);
            }}
          >
            {t("Go there")}
          </a>
          <IconButton icon={X} label={t("Close")} onClick={() => clearFailure(box)} />
        </div>
      ))}
    </div>
  );
}

export function App(): VNode | null {
  const { data, error } = useLive("overview", { conversations: conversationsListed.value }, { widens: true });
  const { data: status } = useLive("status", { changes: changesMade.value }, { widens: true });
  useNotices(status?.needs_you);
  // What needs the person, or while nothing does, their unread mail.
  const unread = status?.needs_you.length || data?.unread.reduce((sum, { count }) => sum + count, 0);
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  useEffect(() => {
    if (data) document.title = `${unread ? `(${brief(unread)}) ` : ""}${data.bus.name} · agent-bus`;
  }, [unread, data?.bus.name]);

  if (connection.value === "no_token" && !data)
    return (
      <Empty icon={KeyRound} title={t("This link is incomplete or old")}>
        <p>{t("Open the link that agent-bus ui printed. It changes each time the panel starts.")}</p>
      </Empty>
    );
  if (error) return <Problem error={error} />;
  if (!data || !isRecalled.value) return <Banners />;
  return (
    <OverviewContext.Provider value={data}>
      <StatusContext.Provider value={status}>
        <EveryBar.Provider value={<StopOrResume />}>
          <Banners />
          <div class={isBare ? "shell bare" : "shell"}>
            <Sidebar />
            <Current />
            {openThread.value && <Thread key={openThread.value} id={openThread.value} />}
          </div>
          <DialogHost />
        </EveryBar.Provider>
      </StatusContext.Provider>
    </OverviewContext.Provider>
  );
}
