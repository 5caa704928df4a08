import { useRoute } from "../route";

/** What the address says a feed's page shows. */
export function useView() {
  const { query } = useRoute();
  const around = query.get("around");
  const range = query.get("range") ?? (around ? "finding" : "batch");
  return {
    range,
    around,
    /** For the query of a map or a plot. */
    window: new URLSearchParams(
      range === "finding" && around ? { around } : { by: range === "day" ? "day" : "batch" },
    ).toString(),
    field: query.get("field"),
    measure: query.get("measure"),
    /** These two are set while it is as a finding's link left it. */
    finding: query.get("finding"),
    kind: query.get("kind"),
  };
}
