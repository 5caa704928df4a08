import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { forgetAll, recall, remember, Store } from "./store";
import type { Caller, Role } from "replies";

/** Kept for this tab only, and sent in a header, so no other site can act with it. */
export const token = new Store(recall("sessionStorage", "token") ?? "");

export function setToken(value: string): void {
  remember("sessionStorage", "token", value || null);
  token.set(value);
}

/** Rises with each, so that a page can start afresh. */
export const signOuts = new Store(0);

/** Leaves nothing that was typed for the next person. */
export function signOut(): void {
  forgetAll("sessionStorage");
  token.set("");
  signOuts.set(signOuts.value + 1);
}

/** A link may end in ?token=..., as the demo's does. The token leaves the address bar at once. */
export function takeTokenFromLink(): void {
  const [path = "", query = ""] = location.hash.split("?");
  const parameters = new URLSearchParams(query);
  const given = parameters.get("token");
  if (given === null) return;
  setToken(given);
  parameters.delete("token");
  const rest = parameters.toString();
  history.replaceState(null, "", rest ? `${path}?${rest}` : path);
}

export const signingIn = new Store(false);

export const CallerContext = createContext<Caller | undefined>(undefined);

/** Only for explaining a disabled button: the server decides. */
export function useMay(role: Role): boolean {
  return useContext(CallerContext)?.may.includes(role) ?? false;
}
