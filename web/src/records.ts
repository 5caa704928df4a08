// JavaScript would turn 47.50 into 47.5 and round a long id, which hides the very changes on show.
const spellings = new WeakMap<object, Map<string, string>>();

export function parseKeepingDigits(text: string): unknown {
  return JSON.parse(text, function (this: object, key, value: unknown, context?: { source?: string }) {
    if (typeof value === "number" && context?.source && context.source !== String(value)) {
      spellings.set(this, (spellings.get(this) ?? new Map<string, string>()).set(key, context.source));
    }
    return value;
  });
}

const step = (key: string) => (key === "" || /[.[{"]/.test(key) ? `"${key.replaceAll('"', '""')}"` : key);

/** A record's leaves by path, each as JSON, so that "1", 1, "" and null all look different. */
export function leaves(record: unknown): Map<string, string> {
  const found = new Map<string, string>();
  const walk = (value: unknown, path: string, spelling?: string) => {
    if (typeof value !== "object" || value === null || Object.keys(value).length === 0) {
      found.set(path, spelling ?? JSON.stringify(value));
      return;
    }
    for (const [key, inner] of Object.entries(value)) {
      const below = Array.isArray(value) ? `${path}[${key}]` : path ? `${path}.${step(key)}` : step(key);
      walk(inner, below, spellings.get(value)?.get(key));
    }
  };
  if (record !== undefined) walk(record, "");
  return found;
}

/** Whether a field, as findings name it, is this leaf or lies above it. */
export function covers(field: string, leaf: string): boolean {
  const pattern = field
    .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
    .replaceAll("\\[\\]", "\\[\\d+\\]")
    .replaceAll("\\{\\}", '\\.(?:"(?:[^"]|"")*"|[^.["]+)');
  return new RegExp(`^${pattern}(?:$|[.[])`).test(leaf);
}
