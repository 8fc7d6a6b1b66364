import { computed, effect, signal } from "@preact/signals";
import { recall, remember } from "./remembered.ts";

interface Preference<T> {
  readonly value: T;
  choose(value: T): void;
}

/** A parent page may give one in the address, which counts until the person chooses. The first choice is the default. */
function preference<const T extends string>(name: string, choices: readonly [T, ...T[]]): Preference<T> {
  const given = signal(new URLSearchParams(location.search).get(name));
  const current = computed(() => choices.find((choice) => choice === (given.value ?? recall(name))) ?? choices[0]);
  effect(() => document.documentElement.setAttribute(name === "lang" ? name : `data-${name}`, current.value));
  return {
    get value() {
      return current.value;
    },
    choose(value) {
      remember(name, value);
      given.value = null;
    },
  };
}

export const theme = preference("theme", ["system", "light", "dark"]);
export const language = preference("lang", navigator.language.startsWith("zh") ? ["zh", "en"] : ["en", "zh"]);
/** One view with no sidebar, for a parent page that has its own navigation. */
export const isBare = new URLSearchParams(location.search).has("bare");
