import { useEffect } from "preact/hooks";
import { Store, useStore } from "./store";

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

export const feedLink = (feed: string, field?: string | null) =>
  `#/feeds/${encodeURIComponent(feed)}${field ? `?field=${encodeURIComponent(field)}` : ""}`;

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Weir`;
  }, [title]);
}
