import { useEffect, useState } from "preact/hooks";

/** A value outside the component tree that components can follow. */
export class Store<T> {
  private readonly listeners = new Set<() => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    if (value === this.current) return;
    this.current = value;
    for (const listener of this.listeners) listener();
  }

  follow(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.value);
  useEffect(() => {
    setSeen(store.value);
    return store.follow(() => setSeen(store.value));
  }, [store]);
  return store.value;
}

type Shelf = "sessionStorage" | "localStorage";

// A browser may forbid storage. The console then works, and forgets on reload.
export function recall(shelf: Shelf, key: string): string | null {
  try {
    return window[shelf].getItem(`weir.${key}`);
  } catch {
    return null;
  }
}

export function forgetAll(shelf: Shelf): void {
  try {
    for (const key of Object.keys(window[shelf])) if (key.startsWith("weir.")) window[shelf].removeItem(key);
  } catch {
    return;
  }
}

export function remember(shelf: Shelf, key: string, value: string | null): void {
  try {
    if (value === null) window[shelf].removeItem(`weir.${key}`);
    else window[shelf].setItem(`weir.${key}`, value);
  } catch {
    return;
  }
}
