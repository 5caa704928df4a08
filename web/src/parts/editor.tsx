import { useRef } from "preact/hooks";

interface Props {
  label: string;
  text: string;
  disabled?: boolean;
  /** Without it, the text is only to be read. */
  onEdit?: (text: string) => void;
}

/** A repair's text, with the line numbers that messages name. */
export function Editor({ label, text, disabled, onEdit }: Props) {
  const gutter = useRef<HTMLPreElement>(null);
  const lines = text.split("\n");
  return (
    <div class="editor">
      <pre ref={gutter} aria-hidden="true">
        {lines.map((_, i) => `${i + 1}\n`).join("")}
        {"\n\n"}
      </pre>
      <textarea
        aria-label={label}
        rows={Math.min(22, Math.max(onEdit ? 8 : 2, lines.length + 1))}
        wrap="off"
        spellcheck={false}
        autocapitalize="off"
        disabled={disabled}
        readOnly={!onEdit}
        value={text}
        onInput={(event) => onEdit?.(event.currentTarget.value)}
        onScroll={(event) => gutter.current?.scrollTo(0, event.currentTarget.scrollTop)}
      />
    </div>
  );
}
