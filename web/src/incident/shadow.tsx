import { useState } from "preact/hooks";
import { capital, count, number, words } from "../format";
import { Badge } from "../parts/badge";
import { Notice } from "../parts/feedback";
import { Choice, useFirst } from "../parts/layout";
import { RecordPair } from "../parts/record_pair";
import { Names, Sentence } from "../parts/text";
import type { Evidence, Shadow } from "replies";

function Difference({ samples }: { samples: NonNullable<Shadow["samples"]> }) {
  const [index, setIndex] = useState(0);
  const sample = samples[index] ?? samples[0];
  if (!sample) return null;
  return (
    <>
      <div class="title-row">
        <span class="muted small">
          {sample.batch}, line {sample.line}
        </span>
        <span class="spacer" />
        {samples.length > 1 && (
          <Choice
            label="Sample record"
            options={samples.map((_, i) => [i, String(i + 1)])}
            value={index}
            onChange={setIndex}
          />
        )}
      </div>
      <RecordPair before={sample.before} after={sample.after} headings={["As it arrived", "Repaired"]} />
    </>
  );
}

function Grades({ evidence }: { evidence: Evidence[] }) {
  const [shown, more] = useFirst(evidence, 6);
  if (evidence.length === 0) return null;
  return (
    <>
      <ul class="list" aria-label="Evidence">
        {shown.map(({ field, grade, reason, because, rounds }, i) => (
          <li key={i}>
            <Badge kind={grade} />
            <div>
              {field === null ? "The whole batch" : <code>{field}</code>}: <Sentence text={reason} />
              {rounds && <div class="muted">It rounds to the resolution that the field always had.</div>}
              {because && <div class="muted">Its author says: “{because}”</div>}
            </div>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

function Effects({ shadow }: { shadow: Shadow }) {
  const { steps = [], resends = [], aside = {}, removes = [], already_delivered = [] } = shadow;
  return (
    <ul class="bullets">
      {steps.map((step, i) => (
        <li key={i}>
          <Sentence text={capital(step)} />
        </li>
      ))}
      {resends.map(({ batch, replaces_from, replaces_through }) => (
        <li key={batch}>
          {batch} replaces {[...new Set([replaces_from, replaces_through])].join(" through ")}
        </li>
      ))}
      {Object.entries(aside).map(([stream, records]) => (
        <li key={stream}>
          <strong>{count(records, "record")} set aside</strong> in “{words(stream)}”
        </li>
      ))}
      {shadow.covers_through && <li>Stops after {shadow.covers_through}, where the change ended</li>}
      {removes.length > 0 && (
        <li>
          Takes out <Names names={removes} />
        </li>
      )}
      {already_delivered.length > 0 && (
        <li>
          The original has already reached <Names names={already_delivered} />
        </li>
      )}
    </ul>
  );
}

export function ShadowResult({ shadow }: { shadow: Shadow | null }) {
  const [problems, more] = useFirst(shadow?.problems ?? [], 4);
  if (!shadow) return <p class="muted">Shadow tries the repair on every held record. It delivers nothing.</p>;
  return (
    <>
      <p role="status">
        <Badge kind={shadow.passed ? "passed" : "failed"} />{" "}
        {shadow.records === undefined
          ? `The ${shadow.kind} was tried on `
          : `Changes ${number(shadow.changed ?? 0)} of ${count(shadow.records, "record")} in `}
        {count(shadow.batches, "batch", "batches")}
      </p>
      {problems.map((problem, i) => (
        <Notice key={i} tone="bad" title={capital(problem)} />
      ))}
      {more}
      <Grades evidence={shadow.evidence ?? []} />
      <Effects shadow={shadow} />
      <Difference samples={shadow.samples ?? []} />
    </>
  );
}
