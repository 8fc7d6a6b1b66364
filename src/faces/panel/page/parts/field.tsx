import type { VNode } from "preact";
import { recall, remember } from "../remembered.ts";

/** Comes before a remembered value, so that a field which was emptied is remembered too. */
const CHANGED = "=";

/** The fields of one form, each remembered until the form has been sent. */
export class RememberedForm {
  private readonly name: string;
  private readonly initial: Readonly<Record<string, string>>;

  /** `initial` is what a field has until it is changed. */
  constructor(name: string, initial: Readonly<Record<string, string>> = {}) {
    this.name = name;
    this.initial = initial;
  }

  /** Undefined while the field is as it began. */
  changed(field: string): string | undefined {
    const stored = recall(`form ${this.name} ${field}`);
    return stored ? stored.slice(CHANGED.length) : undefined;
  }

  get(field: string): string {
    return this.changed(field) ?? this.initial[field] ?? "";
  }

  set(field: string, value: string): void {
    remember(`form ${this.name} ${field}`, value === (this.initial[field] ?? "") ? "" : CHANGED + value);
  }

  forget(...fields: string[]): void {
    for (const field of fields) this.set(field, this.initial[field] ?? "");
  }
}

interface FieldProps {
  form: RememberedForm;
  name: string;
  label: string;
  placeholder?: string;
  required?: boolean;
  long?: boolean;
  spellcheck?: boolean;
}

export function Field({ form, name, label, long, ...rest }: FieldProps): VNode {
  const control = {
    ...rest,
    value: form.get(name),
    onInput: (event: Event) => form.set(name, (event.currentTarget as HTMLInputElement).value),
  };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: it holds one or the other
    <label>
      {label}
      {long ? <textarea rows={5} {...control} /> : <input autocomplete="off" {...control} />}
    </label>
  );
}
