import type { VNode } from "preact";
import { itemText } from "../../../../operations/participants/item-text.ts";
import type { Participant } from "../../../../sessions/roster.ts";
import { oneLine } from "../../../../text.ts";
import { useLive } from "../api.ts";
import { type Binding, useWakers, WakeSetting } from "../chat/waking.tsx";
import { useOverview } from "../overview.ts";
import { Avatar, StandingTag, standingOf } from "../parts/avatar.tsx";
import { Loaded, Page, View } from "../parts/frame.tsx";
import { linkTo } from "../place.ts";
import { age, brief, t } from "../words.ts";

const LISTS = [
  ["blockers", "Blocked by"],
  ["wants", "Wants"],
  ["produces", "Produces"],
  ["consumes", "Consumes"],
  ["holds", "Holds"],
] as const;

interface PersonProps {
  participant: Participant;
  wakers: readonly string[];
  /** Undefined until they are known. */
  bindings: readonly Binding[] | undefined;
}

function Person({ participant, wakers, bindings }: PersonProps): VNode {
  const { me, members } = useOverview();
  const { name, unread } = participant;
  const member = members.find((member) => member.name === name);
  const standing = standingOf(member);
  const state = "problem" in participant ? undefined : participant;
  return (
    <article class="card person" aria-label={name}>
      <header>
        <Avatar name={name} />
        <div>
          {name === me ? (
            <strong>{name}</strong>
          ) : (
            <a class="clip" href={linkTo("direct", name)}>
              {name}
            </a>
          )}
          <span class="clip">{name === me ? t("You") : oneLine(state?.role ?? "")}</span>
        </div>
        {state?.phase === "blocked" && <StandingTag standing="blocked" />}
        <StandingTag standing={standing} />
      </header>
      {"problem" in participant && <p class="problem">{participant.problem}</p>}
      {state?.now && <p>{oneLine(state.now)}</p>}
      <dl>
        {LISTS.map(
          ([field, label]) =>
            !!state?.[field].length && (
              <div key={field}>
                <dt>{t(label)}</dt>
                <dd>
                  {state[field].map((item) => (
                    <div>{oneLine(itemText(item))}</div>
                  ))}
                </dd>
              </div>
            ),
        )}
      </dl>
      <footer>
        <span>
          {[state?.updated_at && t("Updated {}", age(state.updated_at)), unread && t("{} unread", brief(unread))]
            .filter(Boolean)
            .join(" · ")}
        </span>
        {bindings && member?.canBeWoken && name !== me && (
          <WakeSetting name={name} wakers={wakers} binding={bindings.find((binding) => binding.name === name)} />
        )}
      </footer>
    </article>
  );
}

export function People(): VNode {
  const bindings = useLive("wakes", {}).data?.bindings;
  const wakers = useWakers() ?? [];
  return (
    <View title={t("Participants")}>
      <Loaded live={useLive("people", {})}>
        {({ participants, problems = [] }) => (
          <Page>
            {problems.map((problem) => (
              <p class="problem" key={problem}>
                {problem}
              </p>
            ))}
            <div class="cards">
              {participants.map((each) => (
                <Person key={each.name} participant={each} wakers={wakers} bindings={bindings} />
              ))}
            </div>
          </Page>
        )}
      </Loaded>
    </View>
  );
}
