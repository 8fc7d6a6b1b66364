import { type LucideIcon, Menu, TriangleAlert } from "lucide-preact";
import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Failure, Live } from "../api.ts";
import { useStatus } from "../home/status.ts";
import { useOverview } from "../overview.ts";
import { linkTo, menuOpen } from "../place.ts";
import { describeFailure, t } from "../words.ts";

export function IconButton(props: { icon: LucideIcon; label: string; class?: string; onClick(): void }): VNode {
  const { icon: Icon, label, onClick } = props;
  return (
    <button type="button" class={`icon ${props.class ?? ""}`} title={label} aria-label={label} onClick={onClick}>
      <Icon />
    </button>
  );
}

/** What ends the bar of every view. */
export const EveryBar = createContext<ComponentChildren>(null);

interface ViewProps {
  title: string;
  icon?: VNode;
  about?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function View({ title, icon, about, tools, children }: ViewProps): VNode {
  const { unread, asks } = useOverview();
  const waiting = unread.length + asks.length + (useStatus()?.needs_you.length ?? 0) > 0;
  const openMenu = (): void => {
    menuOpen.value = true;
  };
  return (
    <main>
      <header class="bar">
        <IconButton icon={Menu} label={t("Menu")} class={waiting ? "menu waiting" : "menu"} onClick={openMenu} />
        {icon}
        <h1 class="clip">{title}</h1>
        <span class="about clip">{about}</span>
        {tools}
        {useContext(EveryBar)}
      </header>
      {children}
    </main>
  );
}

/** A scrolling column of comfortable width. */
export function Page({ children }: { children: ComponentChildren }): VNode {
  return (
    <div class="page">
      <div>{children}</div>
    </div>
  );
}

/** Ends a list that is cut. */
export function ShowMore(props: { disabled?: boolean; onClick(): void }): VNode {
  return (
    <button type="button" {...props}>
      {t("Show more")}
    </button>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Problem({ error }: { error: Failure }): VNode {
  return (
    <Empty icon={TriangleAlert} title={t("This cannot be shown")}>
      <p role="alert">{describeFailure(error)}</p>
      <p>
        {t("The page keeps trying.")} <a href={linkTo()}>{t("Go to the start")}</a>
      </p>
    </Empty>
  );
}

/** Nothing until the answer comes, which is too soon for a spinner. */
export function Loaded<T>({ live, children }: { live: Live<T>; children(data: T): ComponentChildren }): VNode {
  if (live.error) return <Problem error={live.error} />;
  return <>{live.data === undefined ? <div class="page" aria-busy="true" /> : children(live.data)}</>;
}
