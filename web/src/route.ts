import { useEffect } from "preact/hooks";
import { Store, useStore } from "./store";
import type { StoredFinding } from "replies";

const hash = new Store(location.hash);
addEventListener("hashchange", () => hash.set(location.hash));

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function useRoute(): { page: string; name: string; query: URLSearchParams } {
  const [path = "", query = ""] = useStore(hash).split("?");
  const [page = "", name = ""] = path.split("/").slice(1).map(decode);
  return { page, name, query: new URLSearchParams(query) };
}

export const incidentLink = (id: string) => `#/incidents/${encodeURIComponent(id)}`;

export const feedLink = (feed: string) => `#/feeds/${encodeURIComponent(feed)}`;

/** To the plot that shows it, around the batch in which it began. */
export function findingLink({ feed, id, field, kind, sequence }: StoredFinding): string {
  const query = new URLSearchParams({ finding: id, kind });
  if (field) query.set("field", field);
  if (sequence) query.set("around", String(sequence));
  return `${feedLink(feed)}?${query.toString()}`;
}

/** Keeps a choice in the address, where a reload and a link find it. Null takes a key out. */
export function setQuery(changes: Record<string, string | null>): void {
  const [path = "", text = ""] = location.hash.split("?");
  const query = new URLSearchParams(text);
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) query.delete(key);
    else query.set(key, value);
  }
  history.replaceState(null, "", query.size > 0 ? `${path}?${query.toString()}` : path);
  hash.set(location.hash);
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Weir`;
  }, [title]);
}
