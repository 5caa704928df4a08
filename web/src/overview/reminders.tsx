import { count, utc } from "../format";
import { Notice } from "../parts/feedback";
import { useFirst } from "../parts/layout";
import { feedLink } from "../route";
import type { Status } from "replies";

/** What somebody has set in motion, and should not forget. */
export function Reminders({ status }: { status: Status }) {
  const [shown, more] = useFirst(
    [
      ...status.snoozes
        .filter(({ ended }) => !ended)
        .map(({ feed, field, until, by, hid }) => ({
          feed,
          text: `${field ? `\`${field}\` in ` : ""}${feed} is snoozed until ${utc(until)} by ${by}, and has hidden ${count(hid, "finding")}`,
        })),
      ...status.expectations.map(({ feed, reason, state }) => ({
        feed,
        text: `A change of ${feed} is expected (${reason}), and its repair ${state === "approved" ? "is approved" : "awaits approval"}`,
      })),
      ...status.observed
        .filter(({ reviewable }) => reviewable)
        .map(({ feed, days }) => ({
          feed,
          text: `${feed} has been in observe mode for ${count(days, "day")}`,
        })),
    ],
    4,
  );
  return (
    <>
      {shown.map(({ feed, text }) => (
        <Notice key={text} tone="note" title={text}>
          <a href={feedLink(feed)}>Open {feed}</a>
        </Notice>
      ))}
      {more}
    </>
  );
}
