import { useResource, v1 } from "../api";
import { capital } from "../format";
import { Badge, ProductBadges } from "../parts/badge";
import { Notice } from "../parts/feedback";
import { Card, useFirst } from "../parts/layout";
import { Sentence } from "../parts/text";
import type { Hop, Impact, IncidentReport, Product, StoredFinding } from "replies";

interface Reader {
  name: string;
  product?: Product;
  /** How surely the change reaches it, which is how its line is drawn. */
  link: "affected" | "unknown" | "unaffected";
  note?: string;
  path: Hop[];
}

interface Branch {
  assets: Map<string, Branch & { hop: Hop }>;
  readers: Reader[];
}

const RANK = { affected: 0, unknown: 1, unaffected: 2 };

function readersOf(
  incident: IncidentReport,
  products: Product[],
  wholeBatch: boolean,
  impact?: Impact,
): Reader[] {
  const holds = new Map(incident.holds.map((hold) => [hold.product, hold]));
  const verdicts = new Map(impact?.products.map((product) => [product.name, product]));
  const byName = new Map(products.map((product) => [product.name, product]));
  const readers = [...new Set([...holds.keys(), ...incident.running, ...verdicts.keys()])].map(
    (name): Reader => {
      const [hold, verdict] = [holds.get(name), verdicts.get(name)];
      const assumed = hold?.unknown_lineage ? "unknown" : hold || wholeBatch ? "affected" : "unaffected";
      const link = verdict?.verdict ?? assumed;
      const product = byName.get(name);
      const elsewhere = product?.gate === "held" && !hold ? "another incident holds it" : undefined;
      const notes = {
        affected: elsewhere ?? (verdict?.passes ? "it only passes the field on" : undefined),
        unknown: verdict?.reason ?? hold?.reason,
        unaffected: hold ? `held for another finding: ${hold.reason}` : elsewhere,
      };
      return {
        name,
        product,
        link,
        note: notes[link],
        path: verdict?.path.slice(1) ?? [], // The first hop is the field itself.
      };
    },
  );
  const rank = (reader: Reader) => RANK[reader.link] + (holds.has(reader.name) ? 0 : 3);
  return readers.sort((a, b) => rank(a) - rank(b));
}

/** Joins the readers' paths where they run through the same assets. */
function treeOf(readers: Reader[]): Branch {
  const root: Branch = { assets: new Map(), readers: [] };
  for (const reader of readers) {
    let branch = root;
    for (const hop of reader.path) {
      const key = JSON.stringify([hop.asset, hop.column]);
      const next = branch.assets.get(key) ?? { hop, assets: new Map(), readers: [] };
      branch.assets.set(key, next);
      branch = next;
    }
    branch.readers.push(reader);
  }
  return root;
}

function Branches({ of }: { of: Branch }) {
  return (
    <ul>
      {[...of.assets].map(([key, branch]) => (
        <li key={key} class={branch.hop.certain ? "affected" : "unknown"}>
          <div class="node asset" title={branch.hop.asset}>
            <span>
              {branch.hop.name} {branch.hop.column && <code>{branch.hop.column}</code>}
            </span>
          </div>
          <Branches of={branch} />
        </li>
      ))}
      {of.readers.map(({ name, product, link, note }) => (
        <li key={name} class={link}>
          <div class="node product">
            <strong>{name}</strong>
            {link === "unknown" && <Badge kind="unknown" />}
            {product && <ProductBadges product={product} open="running" />}
            {note && (
              <span class="muted small why">
                <Sentence text={capital(note)} />
              </span>
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}

export function Lineage({
  incident,
  finding,
  products,
}: {
  incident: IncidentReport;
  finding: StoredFinding;
  products: Product[];
}) {
  const impact = useResource<Impact>(
    finding.field === null ? null : v1`/feeds/${incident.feed}/impact?field=${finding.field}`,
    { everyMs: 15_000, version: incident.held.join() },
  );
  const [readers, more] = useFirst(readersOf(incident, products, finding.field === null, impact.data), 10);
  const key = (
    <span class="small muted inline">
      <span class="key key-affected">uses it</span>
      <span class="key key-unknown">may use it</span>
      <span class="key key-unaffected">does not</span>
    </span>
  );
  return (
    <Card title="Who is affected" tools={key}>
      {impact.error && <Notice tone="warn" title={`Lineage could not be read: ${impact.error.message}`} />}
      <div class="graph">
        <div class="node source">
          <span class="muted small">{incident.feed}</span>
          {finding.field === null ? <strong>The whole batch</strong> : <code>{finding.field}</code>}
        </div>
        {readers.length > 0 && <Branches of={treeOf(readers)} />}
      </div>
      {readers.length === 0 && <p class="muted">No product reads this feed.</p>}
      {more}
    </Card>
  );
}
