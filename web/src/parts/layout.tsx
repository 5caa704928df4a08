import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { number } from "../format";

interface CardProps {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, tools, children }: CardProps) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {tools && <div class="tools">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

export function Crumbs({ children }: { children: ComponentChildren }) {
  return (
    <nav class="crumbs" aria-label="Breadcrumb">
      <a href="#/">Overview</a>
      {children}
    </nav>
  );
}

export function Fact({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}

interface ChoiceProps<T> {
  label: string;
  options: [T, string][];
  value: T;
  onChange: (value: T) => void;
}

export function Choice<T extends string | number>({ label, options, value, onChange }: ChoiceProps<T>) {
  return (
    <div class="choice" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function Filter(props: { label: string; value: string; onChange: (value: string) => void }) {
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      value={props.value}
      onInput={(event) => props.onChange(event.currentTarget.value)}
    />
  );
}

export const matches = (filter: string, ...texts: (string | null)[]) =>
  texts.some((text) => text?.toLowerCase().includes(filter.trim().toLowerCase()));

/** The start of a list, and a button for more, so that a page's size does not follow the data's. */
export function useFirst<T>(items: T[], first: number): [T[], ComponentChildren] {
  const [limit, setLimit] = useState(first);
  const counter = useRef<HTMLParagraphElement>(null);
  const step = Math.max(first, 50);
  const showMore = () => {
    if (limit + step >= items.length) counter.current?.focus({ preventScroll: true }); // The button is about to go.
    setLimit(limit + step);
  };
  const more = items.length > first && (
    <p class="more" ref={counter} tabIndex={-1}>
      {number(Math.min(limit, items.length))} of {number(items.length)}
      {items.length > limit && (
        <button type="button" class="link" onClick={showMore}>
          Show more
        </button>
      )}
    </p>
  );
  return [items.slice(0, limit), more];
}

interface TableProps<T> {
  /** A heading that starts with # is of a column of numbers. */
  headings: string[];
  items: T[];
  first?: number;
  cells: (item: T) => ComponentChildren[];
}

/** On a phone each row becomes a block, with the headings beside the values. */
export function Table<T>({ headings, items, first = 25, cells }: TableProps<T>) {
  const [shown, more] = useFirst(items, first);
  const align = (i: number) => (headings[i]?.startsWith("#") ? "numeric" : undefined);
  const labels = headings.map((heading) => heading.replace(/^#/, ""));
  return (
    <>
      <table class="rows">
        <thead>
          <tr>
            {labels.map((label, i) => (
              <th key={label} scope="col" class={align(i)}>
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((item, row) => (
            <tr key={row}>
              {cells(item).map((cell, i) => (
                <td key={i} class={align(i)} data-label={labels[i]}>
                  {(cell || cell === 0) && <div>{cell}</div>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}

interface InputProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  type?: "text" | "number" | "date";
  optional?: boolean;
}

export function Input({ label, value, onChange, type = "text", optional = false }: InputProps) {
  return (
    <label class="field">
      {label}
      <input
        type={type}
        required={!optional}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

/** For an element that a link has led to. */
export function useScrollTo<T extends HTMLElement>(wanted: boolean) {
  const element = useRef<T>(null);
  useEffect(() => {
    if (wanted) element.current?.scrollIntoView({ block: "center" });
  }, [wanted]);
  return element;
}
