import { feedLink, incidentLink } from "../route";
import type { StoredFinding } from "replies";
import { Badge } from "./badge";
import { useFirst } from "./layout";
import { Ago, Sentence } from "./text";

export function FindingList({ findings, first = 6 }: { findings: StoredFinding[]; first?: number }) {
  const [shown, more] = useFirst(findings, first);
  return (
    <>
      <ul class="list">
        {shown.map((finding) => (
          <li key={finding.id}>
            <Badge kind={finding.severity} />
            <div>
              <Sentence text={finding.message} />
              <div class="muted small">
                <a href={feedLink(finding.feed, finding.field)}>{finding.feed}</a>
                {finding.batch && ` · ${finding.batch}`} · <Ago time={finding.at} />
                {finding.over && " · over"}
                {finding.incident && (
                  <>
                    {" · "}
                    <a href={incidentLink(finding.incident)}>incident {finding.incident}</a>
                  </>
                )}
              </div>
            </div>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}
