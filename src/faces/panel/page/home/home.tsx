import { Bell, BellOff, CircleCheck } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { inDollars, oneLine } from "../../../../text.ts";
import { NewGroup } from "../chat/group-dialogs.tsx";
import { useOverview } from "../overview.ts";
import { Avatar, StandingTag, standingOf } from "../parts/avatar.tsx";
import { Dialog, showDialog } from "../parts/dialog.tsx";
import { IconButton, Page, ShowMore, View } from "../parts/frame.tsx";
import { linkTo } from "../place.ts";
import { remember } from "../remembered.ts";
import { age, compact, t } from "../words.ts";
import { NeedCard } from "./need.tsx";
import { isNotifying, keyOf, purposeOf, type Status, useStatus } from "./status.ts";

const PAGE = 20;
const ORDER = ["waiting for you", "working", "idle", "asleep", "gone"];

async function toggleNotices(): Promise<void> {
  const wasOn = isNotifying();
  remember("notify", "");
  if (wasOn) return;
  // The browser grants this by port, so it asks again after a restart.
  if ((await globalThis.Notification?.requestPermission()) === "granted") return remember("notify", "on");
  showDialog(
    <Dialog title={t("Notify me")}>{t("The browser refused. Allow notifications in this site's settings.")}</Dialog>,
  );
}

function Needs({ needs }: { needs: Status["needs_you"] }): VNode {
  const [limit, setLimit] = useState(PAGE);
  if (needs.length === 0)
    return (
      <p class="card calm">
        <CircleCheck /> {t("Nothing needs you.")}
      </p>
    );
  return (
    <>
      <h2>{`${t("Needs you")} · ${needs.length}`}</h2>
      {needs.slice(0, limit).map((need) => (
        <NeedCard key={keyOf(need)} need={need} />
      ))}
      {needs.length > limit && <ShowMore onClick={() => setLimit(2 * limit)} />}
    </>
  );
}

function Agents({ status: { runs, participants } }: { status: Status }): VNode {
  const agents = useOverview()
    .members.filter(({ name, activity }) => activity && !runs.some(({ sessionId }) => sessionId === name))
    .sort((a, b) => ORDER.indexOf(a.activity ?? "") - ORDER.indexOf(b.activity ?? ""));
  const about = ({ name, now }: (typeof agents)[number]): string =>
    oneLine([participants.find((each) => each.name === name)?.host, now].filter(Boolean).join(" · "));
  return (
    <section>
      <h2>{t("Agents")}</h2>
      {agents.length === 0 && <p class="note">{t("No agent has joined yet. Connect yours with: agent-bus setup")}</p>}
      <ul class="rows">
        {agents.map((member) => (
          <li key={member.name}>
            <Avatar name={member.name} />
            <div>
              <a class="clip" href={linkTo("direct", member.name)}>
                {member.name}
              </a>
              {about(member) && <span class="clip">{about(member)}</span>}
            </div>
            <StandingTag standing={standingOf(member)} />
          </li>
        ))}
      </ul>
    </section>
  );
}

function Runs({ runs }: { runs: Status["runs"] }): VNode | null {
  if (runs.length === 0) return null;
  return (
    <section>
      <h2>{t("Runs")}</h2>
      <ul class="rows">
        {runs.map((run) => (
          <li key={run.sessionId}>
            <div>
              <a class="clip" href={linkTo("runs", run.sessionId)}>
                {purposeOf(run)}
              </a>
              <span class="clip">{[run.agentId, age(run.endedAt ?? run.startedAt), run.sessionId].join(" · ")}</span>
            </div>
            {run.activity === "waiting for you" ? (
              <StandingTag standing={run.activity} />
            ) : (
              <span class={`tag ${run.status}`}>{t(run.status)}</span>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}

function Totals({ status: { tasks, spent } }: { status: Status }): VNode {
  const counts = (["taken", "ready", "waiting", "failed"] as const).flatMap((state) =>
    tasks[state] > 0 ? `${tasks[state]} ${t(state)}` : [],
  );
  const amounts = [t("{} tokens", compact(spent.tokens)), ...(spent.usd > 0 ? [inDollars(spent.usd)] : [])];
  return (
    <div class="cards">
      <a class="card total" href={linkTo("tasks")}>
        <span class="note">{t("Tasks")}</span>
        <strong>{counts.join(" · ") || t("No open tasks")}</strong>
      </a>
      <a class="card total" href={linkTo("runs")}>
        <span class="note">{t("Spent by runs in 24 hours")}</span>
        <strong>{amounts.join(" · ")}</strong>
      </a>
    </div>
  );
}

export function Home(): VNode {
  const [status, { groups }] = [useStatus(), useOverview()];
  const bell = (
    <IconButton
      icon={isNotifying() ? Bell : BellOff}
      label={t(isNotifying() ? "Do not notify me" : "Notify me")}
      onClick={toggleNotices}
    />
  );
  return (
    <View title={t("Home")} tools={bell}>
      {status && (
        <Page>
          {status.problems?.map((problem) => (
            <p class="problem" key={problem}>
              {problem}
            </p>
          ))}
          {status.paused && (
            <p class="card" role="status">
              {t("Paused. Nothing starts an agent until you resume, and mail is kept.")}
            </p>
          )}
          <Needs needs={status.needs_you} />
          <Agents status={status} />
          <Runs runs={status.runs} />
          <Totals status={status} />
          {groups.length === 0 && (
            <>
              <p class="note">{t("Make a group, add the projects and agents that belong in it, and say hello.")}</p>
              <button type="button" onClick={() => showDialog(<NewGroup />)}>
                {t("New group")}
              </button>
            </>
          )}
        </Page>
      )}
    </View>
  );
}
