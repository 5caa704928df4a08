import { useState } from "preact/hooks";
import { type ApiError, asApiError, request, v1 } from "../api";
import { Refused } from "../parts/feedback";
import { Card } from "../parts/layout";
import type { Replies } from "replies";

function save(name: string, html: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function Export({ id }: { id: string }) {
  const [unmasked, setUnmasked] = useState(false);
  const [error, setError] = useState<ApiError>();
  const download = () => {
    setError(undefined);
    request<Replies["incident.export"]>(v1`/incidents/${id}/export?unmasked=${String(unmasked)}`)
      .then(({ html }) => save(`incident-${id}.html`, html))
      .catch((failure: unknown) => setError(asApiError(failure)));
  };
  return (
    <Card title="Export" tools={<button onClick={download}>Download the page</button>}>
      <p class="muted">One page for the vendor or the post-mortem. Its values are masked, as in alerts.</p>
      <div class="options">
        <label>
          <input type="checkbox" checked={unmasked} onChange={() => setUnmasked(!unmasked)} />
          Show real values, except those of sensitive fields
        </label>
      </div>
      <Refused error={error} />
    </Card>
  );
}
