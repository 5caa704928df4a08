import { ago, utc } from "../format";

/** One of Weir's sentences, in which backticks mark names. */
export function Sentence({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>;
}

export function Ago({ time }: { time: string }) {
  return (
    <time dateTime={time} title={utc(time)}>
      {ago(time)}
    </time>
  );
}

export function Names({ names, most = 6 }: { names: string[]; most?: number }) {
  return (
    <>
      {names.slice(0, most).map((name, i) => (
        <span key={name}>
          {i > 0 && ", "}
          <code>{name}</code>
        </span>
      ))}
      {names.length > most && ` and ${names.length - most} more`}
    </>
  );
}
