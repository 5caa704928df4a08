const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5Z";

const PATHS = {
  alert: "M8 2 14.5 13.5h-13ZM8 6.5v3M8 11.5v.1",
  check: "M3 8.5 6.5 12 13 4.5",
  chevron: "M6 3.5 10.5 8 6 12.5",
  clock: `${RING}M8 4.5V8l2.5 1.5`,
  cross: "M4 4l8 8M12 4l-8 8",
  dot: "M8 6a2 2 0 1 0 0 4a2 2 0 0 0 0-4ZM8 7.2v1.6",
  eye: "M1.5 8C4 2.5 12 2.5 14.5 8 12 13.5 4 13.5 1.5 8ZM8 7.5v1",
  info: `${RING}M8 7.5V11M8 5v.1`,
  moon: "M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7Z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3.5v9L12.5 8Z",
  question: "M5.5 5.5C5.5 2 11 2.3 10.7 5.6 10.5 7.6 8 7.5 8 10M8 13v.1",
  replay: "M2.5 8a5.5 5.5 0 1 0 2-4.2M4 1.5v3h3",
  sun: "M8 5.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5ZM8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
