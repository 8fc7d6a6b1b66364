import {
  ArrowLeftRight,
  Bot,
  CircleQuestionMark,
  Hash,
  House,
  Languages,
  ListChecks,
  Lock,
  Moon,
  Pin,
  Plus,
  Search,
  Settings,
  Sun,
  SunMoon,
  Users,
} from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { NewGroup } from "./chat/group-dialogs.tsx";
import { useStatus } from "./home/status.ts";
import { conversationsListed, unreadIn, useOverview } from "./overview.ts";
import { Avatar } from "./parts/avatar.tsx";
import { showDialog } from "./parts/dialog.tsx";
import { IconButton } from "./parts/frame.tsx";
import { AT, linkTo, menuOpen, place } from "./place.ts";
import { language, theme } from "./preferences.ts";
import { brief, t } from "./words.ts";

function Item(props: { to: string[]; icon: VNode; count?: number | undefined; children: ComponentChildren }): VNode {
  const { to, icon, count = 0, children } = props;
  // A pair's address starts like that of its first member; other views have tabs under theirs.
  const here =
    to[0] === "direct" ? place.value.filter((part) => !part.startsWith(AT)) : place.value.slice(0, to.length);
  return (
    <a
      href={linkTo(...to)}
      aria-current={linkTo(...(here.length > 0 ? here : ["home"])) === linkTo(...to) ? "page" : undefined}
      class={count ? "unread" : ""}
    >
      {icon}
      <span class="clip">{children}</span>
      {count > 0 && <span class="count">{brief(count)}</span>}
    </a>
  );
}

const THEMES = {
  system: { icon: SunMoon, label: "Theme: as the system", next: "light" },
  light: { icon: Sun, label: "Theme: light", next: "dark" },
  dark: { icon: Moon, label: "Theme: dark", next: "system" },
} as const;

export function Sidebar(): VNode {
  const overview = useOverview();
  const { bus, me, groups, contacts, pairs, asks, moreConversations } = overview;
  const nav = useRef<HTMLElement>(null);
  useEffect(() => {
    if (menuOpen.value)
      (nav.current?.querySelector<HTMLElement>("[aria-current]") ?? nav.current?.querySelector("a"))?.focus();
  }, [menuOpen.value]);
  const { icon, label, next } = THEMES[theme.value];
  const close = (): void => {
    menuOpen.value = false;
  };
  return (
    <>
      {menuOpen.value && <button type="button" class="scrim" aria-label={t("Close")} onClick={close} />}
      <aside class={`sidebar ${menuOpen.value ? "open" : ""}`}>
        <header title={bus.root}>
          <img src="/icon.svg" alt="" />
          <strong class="clip">{bus.name}</strong>
        </header>
        <nav ref={nav} onClickCapture={({ target }) => (target as Element).closest(".earlier") || close()}>
          <Item to={["home"]} icon={<House />} count={useStatus()?.needs_you.length}>
            {t("Home")}
          </Item>
          <Item to={["search"]} icon={<Search />}>
            {t("Search")}
          </Item>
          <Item to={["asks"]} icon={<CircleQuestionMark />} count={asks.length}>
            {t("Open asks")}
          </Item>
          <Item to={["people"]} icon={<Users />}>
            {t("Participants")}
          </Item>
          <Item to={["holds"]} icon={<Lock />}>
            {t("Holds")}
          </Item>
          <Item to={["board"]} icon={<Pin />}>
            {t("Board of this bus")}
          </Item>
          <Item to={["tasks"]} icon={<ListChecks />}>
            {t("Tasks")}
          </Item>
          <Item to={["runs"]} icon={<Bot />}>
            {t("Runs")}
          </Item>
          <Item to={["settings"]} icon={<Settings />}>
            {t("Settings")}
          </Item>
          <h2>
            {t("Groups")}
            <IconButton icon={Plus} label={t("New group")} onClick={() => showDialog(<NewGroup />)} />
          </h2>
          {groups.map(({ name }) => (
            <Item key={name} to={["group", name]} icon={<Hash />} count={unreadIn(overview, `#${name}`)?.count}>
              {name}
            </Item>
          ))}
          {contacts.length > 0 && <h2>{t("Direct")}</h2>}
          {contacts.map((name) => (
            <Item
              key={name}
              to={["direct", name]}
              icon={<Avatar name={name} small presence />}
              count={unreadIn(overview, name)?.count}
            >
              {name}
            </Item>
          ))}
          {pairs.length > 0 && <h2>{t("Between agents")}</h2>}
          {pairs.map((names) => (
            <Item key={names.join()} to={["direct", ...names]} icon={<ArrowLeftRight />}>
              {names.join(" · ")}
            </Item>
          ))}
          {moreConversations && (
            <button
              type="button"
              class="link earlier"
              onClick={() => {
                conversationsListed.value = moreConversations;
              }}
            >
              {t("Show more")}
            </button>
          )}
        </nav>
        <footer>
          <Avatar name={me} small />
          <span class="clip">{me}</span>
          <IconButton
            icon={Languages}
            label={language.value === "en" ? "中文" : "English"}
            class="repeats"
            onClick={() => language.choose(language.value === "en" ? "zh" : "en")}
          />
          <IconButton icon={icon} label={t(label)} class="repeats" onClick={() => theme.choose(next)} />
        </footer>
      </aside>
    </>
  );
}
