import { useResource, v1 } from "../api";
import { capital, number } from "../format";
import { Badge } from "../parts/badge";
import { Loaded } from "../parts/feedback";
import { Marks } from "../parts/findings";
import { Card, Fact, useFirst } from "../parts/layout";
import { Names, Sentence } from "../parts/text";
import { incidentLink } from "../route";
import type { Observed, Replies, Review, Tally } from "replies";

const inWords = ({ total, right, wrong }: Tally, good: string, bad: string) =>
  total === 0 ? "None" : `${number(total)} (${number(right)} ${good}, ${number(wrong)} ${bad})`;

function Observation({ observed }: { observed: Observed }) {
  const [holds, more] = useFirst(observed.would_have_held, 4);
  return (
    <>
      <p>
        <Badge kind={observed.ready ? "ready" : "not_ready"} /> {observed.verdict}.
      </p>
      <ul class="bullets">
        {observed.reasons.map((reason) => (
          <li key={reason}>{capital(reason.replace(/: weir .*$/, ""))}</li>
        ))}
        {observed.learning.length > 0 && (
          <li>It is still learning {observed.learning.join(", ")}, so more may hold later</li>
        )}
        {observed.ready && (
          <li>
            Set <code>mode: enforce</code> for it in weir.yaml
          </li>
        )}
      </ul>
      <ul class="list">
        {holds.map(({ incident, finding, began, summary, products, right }) => (
          <li key={incident}>
            <div class="stack tight">
              <div>
                <Sentence text={summary} />
              </div>
              <div class="muted small">
                <a href={incidentLink(incident)}>Incident {incident}</a> would have held{" "}
                <Names names={products} most={3} /> from {began}
              </div>
              <Marks finding={finding} mark={right === null ? null : right ? "useful" : "noise"} />
            </div>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

function Figures({ review }: { review: Review }) {
  return (
    <>
      <dl class="facts">
        <Fact label="Weir was right">
          {review.judged > 0
            ? `${number(review.right)} of ${number(review.judged)} judged`
            : "Nothing judged yet"}
        </Fact>
        <Fact label="Incidents">{inWords(review.incidents, "real", "false")}</Fact>
        <Fact label="Warnings">{inWords(review.warnings, "useful", "noise")}</Fact>
      </dl>
      {review.observed && <Observation observed={review.observed} />}
    </>
  );
}

export function TrackRecord({ feed }: { feed: string }) {
  const reviews = useResource<Replies["review"]>(v1`/review?feed=${feed}`);
  return (
    <Card title="Track record">
      <Loaded from={reviews}>{({ feeds: [review] }) => review && <Figures review={review} />}</Loaded>
    </Card>
  );
}
