import { useEffect, useState } from "preact/hooks";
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

function refusal(status: number, body: string): ApiError {
  try {
    return new ApiError(status, (JSON.parse(body) as { error: { message: string } }).error.message);
  } catch {
    return new ApiError(status, `The server answered with status ${status}`);
  }
}

export async function request<T>(path: string, body?: object, bearer = token.value): Promise<T> {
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
      signal: body ? null : AbortSignal.timeout(READ_TIMEOUT_MS),
    });
    text = await response.text();
  } catch {
    throw new ApiError(0, "Weir does not answer");
  }
  if (!response.ok) throw refusal(response.status, text);
  return parseKeepingDigits(text) as T;
}

const asApiError = (error: unknown) => (error instanceof ApiError ? error : new ApiError(0, String(error)));

const revision = new Store(0);

/** Reads everything on the page again. */
export const refresh = () => revision.set(revision.value + 1);

export interface Resource<T> {
  data?: T;
  error?: ApiError;
  /** When `data` was read. */
  at?: number;
}

/**
 * Reads `path`, again `everyMs` after each answer while the tab is visible, and again when `version`
 * changes. The last data outlives an outage, but not a refusal.
 */
export function useResource<T>(path: string | null, everyMs = 0, version: unknown = null): Resource<T> {
  const [state, setState] = useState<Resource<T> & { path?: string }>({});
  const bearer = useStore(token);
  const round = useStore(revision);
  useEffect(() => {
    if (path === null) return;
    let wanted = true;
    let timer = 0;
    const later = () => {
      if (wanted && everyMs > 0) timer = setTimeout(() => (document.hidden ? later() : read()), everyMs);
    };
    const fail = (error: ApiError) => {
      const outage = error.status === 0 || error.status >= 429;
      setState((last) => ({ ...(outage && last.path === path && last), path, error }));
    };
    const read = () => {
      request<T>(path, undefined, bearer)
        .then((data) => wanted && setState({ path, data, at: Date.now() }))
        .catch((error: unknown) => wanted && fail(asApiError(error)))
        .finally(later);
    };
    read();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path, everyMs, version, bearer, round]);
  return state.path === path ? state : {};
}

export interface Action<T> {
  run: (path: string, body: object) => void;
  busy: boolean;
  result?: T;
  error?: ApiError;
}

/** A POST, after which the page is read again. */
export function useAction<T>(): Action<T> {
  const [state, setState] = useState<Omit<Action<T>, "run">>({ busy: false });
  const run = (path: string, body: object) => {
    setState({ busy: true });
    request<T>(path, body)
      .then((result) => setState({ busy: false, result }))
      .catch((error: unknown) => setState({ busy: false, error: asApiError(error) }))
      .finally(refresh);
  };
  return { ...state, run };
}
