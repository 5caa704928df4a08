import { useAction, v1 } from "../api";
import { findingLink, incidentLink } from "../route";
import { useMay } from "../session";
import type { StoredFinding } from "replies";
import { Badge } from "./badge";
import { Refused } from "./feedback";
import { Choice, useFirst } from "./layout";
import { Ago, Sentence } from "./text";

const MARKS: [string, string][] = [
  ["useful", "Useful"],
  ["noise", "Noise"],
];

export function Marks({ finding, mark }: { finding: string; mark: string | null }) {
  const marking = useAction();
  if (!useMay("operate")) return mark && <span class="muted small">Marked as {mark}</span>;
  return (
    <>
      <Choice
        label="Was it worth telling?"
        options={MARKS}
        value={mark ?? ""}
        onChange={(as) => marking.run(v1`/findings/${finding}/mark`, { as })}
      />
      <Refused error={marking.error} />
    </>
  );
}

export function FindingList({ findings, first = 6 }: { findings: StoredFinding[]; first?: number }) {
  const [shown, more] = useFirst(findings, first);
  return (
    <>
      <ul class="list">
        {shown.map((finding) => (
          <li key={finding.id}>
            <Badge kind={finding.snoozed ? "snoozed" : finding.severity} />
            <div class="stack tight">
              <div>
                <Sentence text={finding.message} />
              </div>
              <div class="muted small">
                <a href={findingLink(finding)}>
                  {finding.field ? `${finding.feed}: ${finding.field}` : finding.feed}
                </a>
                {finding.batch && ` · ${finding.batch}`} · <Ago time={finding.at} />
                {finding.snoozed && ` · would be ${finding.snoozed}`}
                {finding.over && " · over"}
                {finding.incident && (
                  <>
                    {" · "}
                    <a href={incidentLink(finding.incident)}>incident {finding.incident}</a>
                  </>
                )}
              </div>
              {finding.severity === "warning" && <Marks finding={finding.id} mark={finding.mark} />}
            </div>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}
