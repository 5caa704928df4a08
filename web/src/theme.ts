import { recall, remember, Store } from "./store";

const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (system.matches ? "dark" : "light");

export const theme = new Store(recall("localStorage", "theme") ?? systemTheme());

export function applyTheme(): void {
  const apply = () => (document.documentElement.dataset.theme = theme.value);
  apply();
  theme.follow(apply);
  system.addEventListener("change", () => theme.set(recall("localStorage", "theme") ?? systemTheme()));
}

/** Choosing what the system shows goes back to following the system. */
export function toggleTheme(): void {
  theme.set(theme.value === "dark" ? "light" : "dark");
  remember("localStorage", "theme", theme.value === systemTheme() ? null : theme.value);
}
