import type { VNode } from "preact";
import { act } from "../api.ts";
import { Toggle } from "../chat/composer.tsx";
import { useAgents } from "../parts/agents.ts";
import { FormDialog } from "../parts/dialog.tsx";
import { Field, RememberedForm } from "../parts/field.tsx";
import { go } from "../place.ts";
import { t } from "../words.ts";

const form = new RememberedForm("run");

export function NewRun(): VNode {
  const permission = form.get("permission") === "edit" ? "edit" : "read-only";
  const agents = useAgents(permission);
  const agent = agents?.find((id) => id === form.get("agent")) ?? agents?.[0] ?? "";
  const worktree = form.get("worktree") === "yes";
  const start = async (): Promise<void> => {
    const cwd = form.get("cwd").trim() || undefined;
    const { sessionId } = await act("agents/start", { agent, permission, worktree, cwd, prompt: form.get("prompt") });
    form.forget("prompt");
    go("runs", sessionId);
  };
  return (
    <FormDialog title={t("New run")} action={t("Start")} onSubmit={start}>
      <Field form={form} name="prompt" label={t("Prompt")} long required />
      <label>
        {t("Agent")}
        <select required value={agent} onChange={(event) => form.set("agent", event.currentTarget.value)}>
          {agents?.map((id) => (
            <option key={id}>{id}</option>
          ))}
        </select>
      </label>
      <label>
        {t("Permission")}
        <select value={permission} onChange={(event) => form.set("permission", event.currentTarget.value)}>
          <option value="read-only">{t("read-only")}</option>
          <option value="edit">{t("edit")}</option>
        </select>
      </label>
      <Field form={form} name="cwd" label={t("Folder")} placeholder={t("Optional")} />
      <Toggle on={worktree} onChange={(on) => form.set("worktree", on ? "yes" : "")}>
        {t("Work in a new git worktree")}
      </Toggle>
      {agents?.length === 0 && (
        <p class="note">
          {t("No agent CLI that can do this is installed. To see which there are: agent-bus agents probe")}
        </p>
      )}
    </FormDialog>
  );
}
