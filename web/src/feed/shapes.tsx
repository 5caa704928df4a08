import { count } from "../format";
import { useFirst } from "../parts/layout";
import { Names } from "../parts/text";
import type { FieldMap } from "replies";

const RETYPED_SHOWN = 4;

export function Shapes({ map }: { map: FieldMap }) {
  const [shown, more] = useFirst([...map.shapes.entries()].reverse(), 4);
  return (
    <>
      <ol class="list">
        {shown.map(([index, { column, fields, added, removed, retyped }]) => (
          <li key={column}>
            <span class="badge plain">v{index + 1}</span>
            <div>
              <strong>{map.columns[column]?.name}</strong>{" "}
              <span class="muted">
                · {count(fields, "field")}
                {index === 0 && " at the start of this range"}
              </span>
              {removed.length > 0 && (
                <div>
                  Removed <Names names={removed} />
                </div>
              )}
              {added.length > 0 && (
                <div>
                  Added <Names names={added} />
                </div>
              )}
              {retyped.slice(0, RETYPED_SHOWN).map(({ field, from, to }) => (
                <div key={field}>
                  <code>{field}</code> went from {from} to {to}
                </div>
              ))}
              {retyped.length > RETYPED_SHOWN && (
                <div>and {retyped.length - RETYPED_SHOWN} more changed form</div>
              )}
            </div>
          </li>
        ))}
      </ol>
      {more}
    </>
  );
}
