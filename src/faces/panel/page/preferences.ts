import { effect, type Signal, signal } from "@preact/signals";

/** Kept in the address, where a parent page can set it too. The first choice is the default. */
function preference<const T extends string>(name: string, choices: readonly [T, ...T[]]): Signal<T> {
  const given = new URLSearchParams(location.search).get(name);
  const value = signal(choices.find((choice) => choice === given) ?? choices[0]);
  effect(() => {
    const url = new URL(location.href);
    if (value.value === choices[0]) url.searchParams.delete(name);
    else url.searchParams.set(name, value.value);
    history.replaceState(null, "", url);
    document.documentElement.setAttribute(name === "lang" ? name : `data-${name}`, value.value);
  });
  return value;
}

export const theme = preference("theme", ["system", "light", "dark"]);
export const language = preference("lang", navigator.language.startsWith("zh") ? ["zh", "en"] : ["en", "zh"]);
/** One view with no sidebar, for a parent page that has its own navigation. */
export const isBare = new URLSearchParams(location.search).has("bare");
