import { useState } from "preact/hooks";
import { useResource, v1 } from "../api";
import { Loaded } from "../parts/feedback";
import { useTitle } from "../route";
import type { IncidentReport, Status, StoredFinding } from "replies";
import { GotOut, ToRebuild } from "./aftermath";
import { UnusedEdit } from "./edit";
import { ChangePlot, FindingPicker, Metrics, Records } from "./evidence";
import { Export } from "./export";
import { Groups } from "./groups";
import { Headline } from "./headline";
import { Lineage } from "./lineage";
import { Outcome } from "./outcome";
import { Resolve } from "./resolve";
import { DesiredState } from "./state";
import { Timeline } from "./timeline";

const INCIDENT_EVERY_MS = 1500;

/** The finding that the most holds name, which is the one to look at first. */
function weightiest({ findings, holds }: IncidentReport): StoredFinding | undefined {
  const certain = holds.filter((hold) => !hold.unknown_lineage);
  const weights = findings.map(
    ({ field }) => certain.filter(({ reason }) => field && reason.includes(field)).length,
  );
  return findings[weights.indexOf(Math.max(...weights))];
}

function IncidentView({ incident, status }: { incident: IncidentReport; status?: Status }) {
  const [picked, setPicked] = useState<string>();
  const products = status?.products ?? [];
  const lead = weightiest(incident);
  const finding = incident.findings.find(({ id }) => id === picked) ?? lead;
  const open = incident.state === "contained" || incident.state === "awaiting_approval";
  return (
    <>
      <Headline incident={incident} lead={lead} open={open} products={products} />
      {!open && <Outcome incident={incident} />}
      {!open && <UnusedEdit incident={incident} />}
      {incident.rebuilds.models.length > 0 && <ToRebuild rebuilds={incident.rebuilds} />}
      {incident.findings.length > 1 && (
        <FindingPicker findings={incident.findings} picked={finding?.id} onPick={setPicked} />
      )}
      <div class="columns">
        {finding && (
          <>
            <ChangePlot incident={incident} finding={finding} />
            <Lineage incident={incident} finding={finding} products={products} />
            <Records incident={incident} />
          </>
        )}
        <div class="stack wide">
          {incident.metrics.length > 0 && <Metrics metrics={incident.metrics} />}
          {incident.escapes.length > 0 && <GotOut incident={incident} />}
          {incident.consumer_groups && <Groups report={incident.consumer_groups} />}
          <DesiredState incident={incident} products={products} />
        </div>
      </div>
      {open && <Resolve key={incident.episode} incident={incident} />}
      <Timeline events={incident.audit} />
      <Export id={incident.id} />
    </>
  );
}

export function IncidentPage({ id, status }: { id: string; status?: Status }) {
  useTitle(`Incident ${id}`);
  const incident = useResource<IncidentReport>(v1`/incidents/${id}`, { everyMs: INCIDENT_EVERY_MS });
  return <Loaded from={incident}>{(data) => <IncidentView incident={data} status={status} />}</Loaded>;
}
