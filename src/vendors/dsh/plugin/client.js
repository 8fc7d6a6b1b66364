// The half of the plugin that runs in DSH's page: frames around the panel that agent-bus serves.
/** @import { CommandResult, Lists, ModuleLoader, PageContext, PanelReply } from "./api.ts" */

/** @type {ModuleLoader} */ (Reflect.get(window, "__ModuleLoader__")).load({
  id: "agent-bus-dsh",
  factory(load) {
    const { createElement: h, useEffect, useState, useSyncExternalStore } = load("react");
    const ASK_AGAIN_MS = 5_000;
    const CHINESE = {
      "Agent chat": "智能体群聊",
      Close: "关闭",
      "Add a workspace first.": "请先添加一个工作区。",
      "This workspace is not on a bus yet.": "这个工作区还没有总线。",
      "Make a bus here": "在这里创建总线",
    };
    const STYLE = `
.agent-bus-button { display: flex; align-items: center; justify-content: center; gap: 8px; flex: none; width: 36px; height: 36px;
  padding: 0; border: 0; border-radius: 18px; background: none; color: var(--dsw-alias-label-primary); font: inherit; font-size: 14px; cursor: pointer }
.agent-bus-button:hover, .agent-bus-button[aria-pressed=true] { background: var(--dsw-alias-interactive-bg-hover) }
.agent-bus-entry { flex: 1; justify-content: start; height: 42px; margin: 0 -2px; padding: 0 8px; border-radius: 12px }
.agent-bus-action { width: auto; padding: 0 16px; border: 1px solid var(--dsw-alias-border-l3) }
.agent-bus-sheet, .agent-bus-toast { position: absolute; display: flex; overflow: hidden; pointer-events: auto; border-radius: 16px; font-size: 14px;
  border: 1px solid var(--dsw-alias-border-l2); background: var(--dsw-alias-bg-layer-2); color: var(--dsw-alias-label-primary); box-shadow: var(--dsw-shadow-lv3) }
.agent-bus-sheet { inset: 8px 8px 8px auto; width: min(980px, 100% - 72px); flex-direction: column }
.agent-bus-sheet header { display: flex; align-items: center; gap: 8px; padding: 4px 6px 4px 16px; border-bottom: 1px solid var(--dsw-alias-border-l2) }
.agent-bus-sheet header span { flex: 1; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; color: var(--dsw-alias-label-tertiary) }
.agent-bus-toast { top: 16px; left: 50%; translate: -50%; width: max-content; max-width: min(640px, 90%); align-items: center; gap: 8px; padding: 8px 8px 8px 16px; overflow-wrap: anywhere }
.agent-bus-frame { display: block; flex: 1; width: 100%; height: 100%; min-height: 0; border: 0 }
.agent-bus-note { display: grid; place-content: center; justify-items: center; gap: 16px; flex: 1; height: 100%; padding: 0 24px; text-align: center; color: var(--dsw-alias-label-secondary) }`;

    const isChinese = () => document.documentElement.lang.startsWith("zh");
    const t = (/** @type {keyof typeof CHINESE} */ text) => (isChinese() ? CHINESE[text] : text);

    /** DSH shows its language and theme on the document. */
    function useLook() {
      const read = () =>
        `lang=${isChinese() ? "zh" : "en"}&theme=${"dsDarkTheme" in document.body.dataset ? "dark" : "light"}`;
      return useSyncExternalStore(watchLook, read);
    }

    function watchLook(/** @type {() => void} */ listener) {
      const observer = new MutationObserver(listener);
      for (const element of [document.documentElement, document.body]) observer.observe(element, { attributes: true });
      return () => observer.disconnect();
    }

    /**
     * State that components in different slots share.
     * @template T
     * @param {T} value
     */
    function shared(value) {
      /** @type {Set<() => void>} */
      const listeners = new Set();
      const subscribe = (/** @type {() => void} */ listener) => {
        listeners.add(listener);
        return () => void listeners.delete(listener);
      };
      return {
        use: () => useSyncExternalStore(subscribe, () => value),
        set(/** @type {T} */ next) {
          value = next;
          for (const listener of listeners) listener();
        },
      };
    }

    const icon = (/** @type {string} */ d) =>
      h(
        "svg",
        { width: 16, height: 16, viewBox: "0 0 16 16", fill: "none", stroke: "currentColor", "aria-hidden": true },
        h("path", { d, strokeWidth: 1.3, strokeLinecap: "round", strokeLinejoin: "round" }),
      );
    const closer = (/** @type {() => void} */ onClick) =>
      h("button", { className: "agent-bus-button", "aria-label": t("Close"), onClick }, icon("M3 3l10 10M13 3L3 13"));

    /** The workspace of the open session, or else the latest. */
    function useWorkspace(/** @type {Lists} */ { useSessions, useWorkspaces }) {
      const current = useSessions((state) => state.current) ?? "";
      const { items, recentWorkspaceId } = useWorkspaces((state) => state);
      const rank = (/** @type {typeof items[0]} */ { sessionIds, workspaceId }) =>
        sessionIds.includes(current) ? 2 : Number(workspaceId === recentWorkspaceId);
      return items.toSorted((a, b) => rank(b) - rank(a))[0];
    }

    function apply(/** @type {PageContext} */ ctx) {
      const isOpen = shared(false);
      const greeting = shared(/** @type {{ session: string, result: CommandResult } | undefined} */ (undefined));

      /** @param {Lists & { folder?: string | undefined, isSettings?: boolean }} props */
      function Frame({ useSessions, folder = "", isSettings = false }) {
        const look = useLook();
        const [reply, setReply] = useState(/** @type {PanelReply} */ ({}));
        const sessions = Object.values(useSessions((state) => state.byId))
          .filter(({ blank }) => !blank)
          .sort((a, b) => b.updatedAt - a.updatedAt)
          .map(({ id, displayTitle }) => ({ id, title: displayTitle }));
        /** @returns {Promise<PanelReply>} */
        const ask = (/** @type {string} */ endpoint) =>
          ctx.connection.rpc.call("/agent-bus", endpoint, { origin: location.origin, folder, sessions }).then(
            (outcome) => (outcome.ok ? outcome.value : { problem: outcome.error.message }),
            ({ message }) => ({ problem: message }),
          );
        // Asking again finds a panel that was restarted, or a bus that was made meanwhile.
        useEffect(() => {
          let isWanted = true;
          const refresh = () => void ask(isSettings ? "settings" : "open").then((next) => isWanted && setReply(next));
          const timer = setInterval(refresh, ASK_AGAIN_MS);
          refresh();
          return () => {
            isWanted = false;
            clearInterval(timer);
          };
        }, [JSON.stringify([folder, sessions])]);

        const src = `${reply.url}&${look}${isSettings ? "&bare#/settings" : ""}`;
        if (reply.url)
          return h("iframe", { className: "agent-bus-frame", title: "agent-bus", allow: "clipboard-write", src });
        const note = (/** @type {unknown[]} */ ...parts) =>
          h("div", { className: "agent-bus-note", role: "status" }, ...parts);
        if (!folder && !isSettings) return note(t("Add a workspace first."));
        if (!reply.noBus) return note(reply.problem);
        const make = { className: "agent-bus-button agent-bus-action", onClick: () => ask("init").then(setReply) };
        return note(
          t("This workspace is not on a bus yet."),
          h("code", null, folder),
          h("button", make, t("Make a bus here")),
        );
      }

      function Entry(/** @type {{ wide: boolean }} */ { wide }) {
        useLook();
        const open = isOpen.use();
        const className = `agent-bus-button ${wide ? "agent-bus-entry" : ""}`;
        return h(
          "button",
          { className, title: t("Agent chat"), "aria-pressed": open, onClick: () => isOpen.set(!open) },
          icon("M1.500 2h9v6.500h-6l-3 2.500zM13 5.500h1.500v9l-3-2.500h-5.500v-1"),
          wide && t("Agent chat"),
        );
      }

      function Sheet(/** @type {Lists} */ lists) {
        useLook();
        const workspace = useWorkspace(lists);
        const current = lists.useSessions((state) => state.current);
        const close = () => isOpen.set(false);
        // It would cover the session that the user turns to.
        useEffect(() => (current ? close : undefined), [current]);
        if (!isOpen.use()) return null;
        return h(
          "section",
          { className: "agent-bus-sheet", "aria-label": t("Agent chat") },
          h("header", null, t("Agent chat"), h("span", null, workspace?.title), closer(close)),
          h(Frame, { ...lists, folder: workspace?.path }),
        );
      }

      function Settings(/** @type {Lists} */ lists) {
        return h(Frame, { ...lists, isSettings: true });
      }

      /** DSH shows no command's result in a session that has had no message. */
      function Greeting(/** @type {Lists} */ { useSessions }) {
        const said = greeting.use();
        const isHidden = useSessions(({ current, byId }) => current === said?.session && byId[current ?? ""]?.blank);
        if (!said || !isHidden) return null;
        const close = () => greeting.set(undefined);
        return h("div", { className: "agent-bus-toast", role: "status" }, said.result.text, closer(close));
      }

      ctx.on("command/executed", (session, name, result) => {
        if (name === "agents-bridge-hello") greeting.set({ session, result });
      });
      ctx.effect(() => {
        const style = Object.assign(document.createElement("style"), { textContent: STYLE });
        document.head.append(style);
        return () => style.remove();
      });
      const mount = (/** @type {string} */ name, /** @type {object} */ place, /** @type {unknown} */ component) =>
        ctx.slots.inject(name, () => ctx.slots.register({ name, id: "agent-bus", ...place }, component));
      mount("sidebar.footer.action", {}, Entry);
      mount("shell.overlay", {}, Sheet);
      mount("shell.overlay", { id: "agent-bus-hello" }, Greeting);
      mount("settings.section", { order: 50, label: "agent-bus" }, Settings);
    }

    return { inject: ["slots", "connection"], apply };
  },
});
