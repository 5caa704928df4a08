import { useState } from "preact/hooks";
import { Card, Choice } from "../parts/layout";
import type { IncidentReport } from "replies";
import { Accept } from "./accept";
import { Repair } from "./repair";

type Way = "repair" | "accept";

const WAYS: [Way, string][] = [
  ["repair", "Repair the records"],
  ["accept", "Accept the change"],
];

export function Resolve({ incident }: { incident: IncidentReport }) {
  const [way, setWay] = useState<Way>("repair");
  return (
    <div id="resolve" tabIndex={-1}>
      <Card
        title="Resolve"
        tools={<Choice label="How to resolve" options={WAYS} value={way} onChange={setWay} />}
      >
        <div hidden={way !== "repair"}>
          <Repair incident={incident} />
        </div>
        {way === "accept" && <Accept incident={incident} />}
      </Card>
    </div>
  );
}
