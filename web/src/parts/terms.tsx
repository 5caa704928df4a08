import { Input } from "./layout";

interface Props {
  kind: string;
  sha256: string;
  budget: string;
  onBudget: (budget: string) => void;
}

/** What an approval is of. */
export function Terms({ kind, sha256, budget, onBudget }: Props) {
  return (
    <>
      <div class="field">
        SHA-256 of the {kind} <code class="digest">{sha256}</code>
      </div>
      <Input
        label="Budget: the most deliveries that the replay may make"
        type="number"
        value={budget}
        onChange={onBudget}
      />
    </>
  );
}
