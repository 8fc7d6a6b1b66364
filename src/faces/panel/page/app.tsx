import { KeyRound, MessagesSquare, Unplug } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { connection, useLive } from "./api.ts";
import { NewGroup } from "./chat/group-dialogs.tsx";
import { DirectChat, GroupChat } from "./chat/rooms.tsx";
import { Thread } from "./chat/thread.tsx";
import { OverviewContext, useOverview } from "./overview.ts";
import { DialogHost, showDialog } from "./parts/dialog.tsx";
import { Empty, Problem, View } from "./parts/frame.tsx";
import { go, linkTo, menuOpen, openThread, place } from "./place.ts";
import { isBare } from "./preferences.ts";
import { Sidebar } from "./sidebar.tsx";
import { Asks } from "./views/asks.tsx";
import { Holds } from "./views/holds.tsx";
import { People } from "./views/people.tsx";
import { Run } from "./views/run.tsx";
import { Runs } from "./views/runs.tsx";
import { Search } from "./views/search.tsx";
import { Settings } from "./views/settings.tsx";
import { t } from "./words.ts";

function Welcome(): VNode {
  const [first] = useOverview().groups;
  useEffect(() => {
    if (first) location.replace(linkTo("group", first.name));
  }, [first]);
  return (
    <View title={t("Welcome")}>
      <Empty icon={MessagesSquare} title={t("Talk with your agents")}>
        <p>{t("Make a group, add the projects and agents that belong in it, and say hello.")}</p>
        <button type="button" class="primary" onClick={() => showDialog(<NewGroup />)}>
          {t("New group")}
        </button>
      </Empty>
    </View>
  );
}

function Current(): VNode {
  const [view, name, more] = place.value;
  if (view === "group" && name) return <GroupChat key={name} name={name} tab={more} />;
  if (view === "direct" && name) return <DirectChat key={`${name} ${more}`} name={name} other={more} />;
  if (view === "people") return <People />;
  if (view === "asks") return <Asks />;
  if (view === "holds") return <Holds />;
  if (view === "search") return <Search />;
  if (view === "runs") return name ? <Run key={name} id={name} /> : <Runs />;
  if (view === "settings") return <Settings />;
  return <Welcome />;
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

export function App(): VNode | null {
  const { data, error } = useLive("overview", {});
  const unread = data?.unread.reduce((sum, [, count]) => sum + count, 0);
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  useEffect(() => {
    if (data) document.title = `${unread ? `(${unread}) ` : ""}${data.bus.name} · agent-bus`;
  }, [unread, data?.bus.name]);

  if (connection.value === "no_token")
    return (
      <Empty icon={KeyRound} title={t("This link is incomplete or old")}>
        <p>{t("Open the link that agent-bus ui printed. It changes each time the panel starts.")}</p>
      </Empty>
    );
  if (error) return <Problem error={error} />;
  if (!data) return null;
  return (
    <OverviewContext.Provider value={data}>
      {connection.value === "lost" && (
        <div class="banner" role="alert">
          <Unplug /> {t("The panel has stopped. Start it again with: agent-bus ui")}
        </div>
      )}
      <div class={isBare ? "shell bare" : "shell"}>
        <Sidebar />
        <Current />
        {openThread.value && <Thread key={openThread.value} id={openThread.value} />}
      </div>
      <DialogHost />
    </OverviewContext.Provider>
  );
}
