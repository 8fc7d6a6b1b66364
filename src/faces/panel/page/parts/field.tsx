import type { VNode } from "preact";
import { recall, remember } from "../remembered.ts";

/** The fields of one form, each remembered until the form has been sent. */
export class RememberedForm {
  private readonly name: string;

  constructor(name: string) {
    this.name = name;
  }

  get(field: string): string {
    return recall(`form ${this.name} ${field}`);
  }

  set(field: string, value: string): void {
    remember(`form ${this.name} ${field}`, value);
  }

  forget(...fields: string[]): void {
    for (const field of fields) this.set(field, "");
  }
}

interface FieldProps {
  form: RememberedForm;
  name: string;
  label: string;
  placeholder?: string;
  required?: boolean;
  long?: boolean;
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
