import { useEffect, useRef, useState } from "preact/hooks";
import { parseKeepingDigits } from "./records";
import { token } from "./session";
import { Store, useStore } from "./store";

export class ApiError extends Error {
  /** `status` is 0 when there was no answer. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** A template tag that escapes what it is given. Paths are relative, so a proxy may add a prefix. */
export function v1(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return "v1" + String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

const READ_TIMEOUT_MS = 30_000;
const READ_EVERY_MS = 4000;
const RETRY_MS = 2000;
/** A costly read is repeated seldom enough to take at most this share of the time. */
const BUSY_SHARE = 0.2;

function refusal(status: number, body: string): ApiError {
  try {
    return new ApiError(status, (JSON.parse(body) as { error: { message: string } }).error.message);
  } catch {
    return new ApiError(status, `The server answered with status ${status}`);
  }
}

async function fetchText(path: string, body: object | undefined, bearer: string, signal: AbortSignal | null) {
  if (/[^!-~]/.test(bearer)) throw new ApiError(401, "That is not a token");
  let response: Response;
  let text: string;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: {
        ...(bearer && { Authorization: `Bearer ${bearer}` }),
        ...(body && { "Content-Type": "application/json" }),
      },
      body: body && JSON.stringify(body),
      signal: body ? signal : AbortSignal.timeout(READ_TIMEOUT_MS),
    });
    text = await response.text();
  } catch {
    throw new ApiError(0, "Weir does not answer");
  }
  if (!response.ok) throw refusal(response.status, text);
  return text;
}

export async function request<T>(
  path: string,
  body?: object,
  bearer = token.value,
  signal: AbortSignal | null = null,
): Promise<T> {
  return parseKeepingDigits(await fetchText(path, body, bearer, signal)) as T;
}

export const asApiError = (error: unknown) =>
  error instanceof ApiError ? error : new ApiError(0, String(error));

const revision = new Store(0);

/** Reads everything on the page again. */
export const refresh = () => revision.set(revision.value + 1);

export interface Resource<T> {
  data?: T;
  error?: ApiError;
  /** When `data` was read. */
  at?: number;
}

interface Pace {
  /** Infinity for what must not change while it is being read. */
  everyMs?: number;
  /** It is read again at once when this changes. */
  version?: unknown;
  /** After this long without an answer, the last one counts as out of date. */
  patienceMs?: number;
}

/**
 * The one way to show something of the server's. It reads `path` over and over while the tab is visible,
 * and tries again after an outage. The last data outlives an outage, but not a refusal.
 */
export function useResource<T>(path: string | null, pace: Pace = {}): Resource<T> {
  const { everyMs = READ_EVERY_MS, version, patienceMs = READ_TIMEOUT_MS } = pace;
  const [state, setState] = useState<Resource<T> & { path?: string; text?: string }>({});
  const bearer = useStore(token);
  const round = useStore(revision);
  useEffect(() => {
    if (path === null) return;
    let wanted = true;
    let timer = 0;
    const after = (ms: number, act: () => void) => {
      clearTimeout(timer);
      if (wanted && ms < Infinity) timer = setTimeout(act, ms);
    };
    const fail = (error: ApiError) => {
      const outage = error.status === 0 || error.status >= 429;
      if (wanted) setState((last) => ({ ...(outage && last.path === path && last), path, error }));
      return outage;
    };
    const readWhenSeen = () => (document.hidden ? after(RETRY_MS / 4, readWhenSeen) : read());
    const read = () => {
      const began = Date.now();
      after(patienceMs, () => fail(new ApiError(0, "Weir does not answer")));
      fetchText(path, undefined, bearer, null)
        .then((text) => {
          if (!wanted) return;
          const data = parseKeepingDigits(text) as T;
          // The same answer keeps its identity, so that nothing is drawn anew.
          setState((last) => ({ path, text, at: Date.now(), data: last.text === text ? last.data : data }));
          after(Math.max(everyMs, (Date.now() - began) / BUSY_SHARE), readWhenSeen);
        })
        .catch((error: unknown) => after(fail(asApiError(error)) ? RETRY_MS : everyMs, readWhenSeen));
    };
    read();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path, everyMs, version, patienceMs, bearer, round]);
  return state.path === path ? state : {};
}

export interface Action<T> {
  /** Does nothing while an earlier run is under way. */
  run: (path: string, body: object, onDone?: () => void) => void;
  /** Stops waiting for the answer. */
  abandon: () => void;
  busy: boolean;
  result?: T;
  error?: ApiError;
}

/** A POST, after which the page is read again. */
export function useAction<T>(): Action<T> {
  const [state, setState] = useState<Omit<Action<T>, "run" | "abandon">>({ busy: false });
  const pending = useRef<AbortController | null>(null);
  const run: Action<T>["run"] = (path, body, onDone) => {
    if (pending.current) return;
    const { signal } = (pending.current = new AbortController());
    setState({ busy: true });
    request<T>(path, body, token.value, signal)
      .then((result) => {
        setState({ busy: false, result });
        onDone?.();
      })
      .catch((error: unknown) =>
        setState({ busy: false, error: signal.aborted ? undefined : asApiError(error) }),
      )
      .finally(() => {
        pending.current = null;
        refresh();
      });
  };
  return { ...state, run, abandon: () => pending.current?.abort() };
}
