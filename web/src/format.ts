const whole = new Intl.NumberFormat("en-US");
const rounded = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });

export const number = (value: number) =>
  Math.abs(value) >= 1000 ? whole.format(Math.round(value)) : rounded.format(value);

export const shortNumber = (value: number) =>
  Math.abs(value) >= 1e15 ? value.toExponential(2) : compact.format(value);

export const percent = (share: number) => `${rounded.format(Math.round(share * 1e4) / 100)}%`;

export const count = (n: number, noun: string, plural = `${noun}s`) =>
  `${whole.format(n)} ${n === 1 ? noun : plural}`;

export const words = (name: string) => name.replaceAll("_", " ");

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const utc = (time: string) => `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`;

/** The date alone, if it is midnight. */
export const shortTime = (time: string) =>
  time.includes("T00:00:00") ? time.slice(0, 10) : `${time.slice(0, 10)} ${time.slice(11, 16)}`;

export function ago(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return `${count(Math.floor(minutes / (24 * 60)), "day")} ago`;
}

/** A short label for each time: dates, or times of day where some share a date. */
export function timeLabels(times: string[]): string[] {
  const dates = new Set(times.map((time) => time.slice(0, 10)));
  const daily = dates.size === times.length || times.every((time) => time.includes("T00:00:00"));
  if (daily) return times.map((time) => time.slice(0, 10));
  return times.map((time) =>
    dates.size === 1 ? time.slice(11, 16) : `${time.slice(5, 10)} ${time.slice(11, 16)}`,
  );
}
