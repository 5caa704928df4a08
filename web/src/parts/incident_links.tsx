import { count } from "../format";
import { incidentLink } from "../route";
import type { Incident } from "replies";
import { IncidentBadge, isObserved } from "./badge";
import { Icon } from "./icon";
import { useFirst } from "./layout";
import { Ago, Sentence } from "./text";

const ENDINGS: Record<string, string> = {
  repair: "repaired",
  resend: "resent",
  accepted: "accepted",
  accepted_once: "accepted once",
  faded: "ended by itself",
};

function toll(incident: Incident): string {
  if (incident.false_alarm) return "false alarm";
  if (incident.state === "resolved") return ENDINGS[incident.resolution ?? ""] ?? "resolved";
  const { held, would_hold, running } = incident;
  if (isObserved(incident)) return `${count(would_hold.length, "product")} would be held`;
  return `${count(held.length, "product")} held, ${running.length} running`;
}

export function IncidentLinks({ incidents, first = 8 }: { incidents: Incident[]; first?: number }) {
  const [shown, more] = useFirst(incidents, first);
  return (
    <div>
      <ul class="incidents">
        {shown.map((incident) => (
          <li key={incident.id}>
            <a class={incident.state} href={incidentLink(incident.id)}>
              <div>
                <div class="headline">
                  <Sentence text={incident.summary} />
                </div>
                <div class="muted small">
                  Incident {incident.id} · {incident.feed} · {toll(incident)} ·{" "}
                  <Ago time={incident.resolved_at ?? incident.opened_at} />
                </div>
              </div>
              <IncidentBadge incident={incident} />
              <Icon name="chevron" />
            </a>
          </li>
        ))}
      </ul>
      {more}
    </div>
  );
}
