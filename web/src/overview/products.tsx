import { useState } from "preact/hooks";
import { number } from "../format";
import { ProductBadges } from "../parts/badge";
import { Empty } from "../parts/feedback";
import { Card, Filter, matches, Table } from "../parts/layout";
import { Ago } from "../parts/text";
import { feedLink, incidentLink } from "../route";
import type { Product } from "replies";

const urgency = (product: Product) =>
  product.sink_error ? 2 : product.gate === "held" || product.would_hold.length > 0 ? 1 : 0;

function cellsOf(product: Product) {
  return [
    <>
      <strong>{product.name}</strong>
      {product.sink_error && <div class="small bad">{product.sink_error}</div>}
    </>,
    <span class="inline">
      <ProductBadges product={product} />
      {product.holds.map((hold) => (
        <a key={hold.incident} class="small" href={incidentLink(hold.incident)} title={hold.reason}>
          incident {hold.incident}
          {hold.at && `, since ${hold.at}`}
        </a>
      ))}
      {product.would_hold.map((id) => (
        <a key={id} class="small" href={incidentLink(id)}>
          incident {id}
        </a>
      ))}
    </span>,
    product.backlog > 0 || product.backlog_at_least ? (
      <strong>
        {product.backlog_at_least && "at least "}
        {number(product.backlog)}
      </strong>
    ) : (
      <span class="muted">0</span>
    ),
    product.oldest_waiting && <Ago time={product.oldest_waiting} />,
    <span class="inline">
      {product.inputs.map(({ feed }) => (
        <a key={feed} href={feedLink(feed)}>
          {feed}
        </a>
      ))}
    </span>,
    product.owner && <span class="muted">{product.owner}</span>,
  ];
}

export function Products({ products }: { products: Product[] }) {
  const [filter, setFilter] = useState("");
  const listed = products
    .filter((product) =>
      matches(filter, product.name, product.owner, ...product.inputs.map(({ feed }) => feed)),
    )
    .sort((a, b) => urgency(b) - urgency(a));
  return (
    <Card
      title="Products"
      tools={products.length > 10 && <Filter label="Find a product" value={filter} onChange={setFilter} />}
    >
      {listed.length > 0 ? (
        <Table
          headings={["Product", "Gate", "#Backlog", "Oldest waiting record", "Reads", "Owner"]}
          items={listed}
          first={15}
          cells={cellsOf}
        />
      ) : filter ? (
        <Empty title="No product matches">Try part of its name, its owner or a feed that it reads.</Empty>
      ) : (
        <Empty title="No products yet">
          Changes are reported, but nothing can be held. Add <code>products:</code> to weir.yaml.
        </Empty>
      )}
    </Card>
  );
}
