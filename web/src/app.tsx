import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { type Resource, useResource, v1 } from "./api";
import { FeedPage } from "./feed/page";
import { utc } from "./format";
import { IncidentPage } from "./incident/page";
import { Overview } from "./overview/page";
import { Empty, Notice } from "./parts/feedback";
import { Icon } from "./parts/icon";
import { SignInDialog, SignInForm } from "./parts/sign_in";
import { useRoute } from "./route";
import { CallerContext, signingIn, signOut, signOuts, token } from "./session";
import { useStore } from "./store";
import { theme, toggleTheme } from "./theme";
import type { Caller, Status } from "replies";

const STATUS_PACE = { everyMs: 2000, patienceMs: 4000 };

function TopBar({ caller, status }: { caller?: Caller; status: Resource<Status> }) {
  const dark = useStore(theme) === "dark";
  const signedIn = useStore(token) !== "";
  return (
    <header class="top">
      <div class="top-inner">
        <a class="brand" href="#/" aria-label="Weir overview">
          <img src="icon.svg" alt="" width="26" height="26" /> Weir
        </a>
        {status.data && (
          <span class={status.error ? "live bad" : "live"}>
            <Icon name={status.error ? "alert" : "dot"} /> {status.error ? "Not live" : "Live"}
          </span>
        )}
        <span class="spacer" />
        {caller?.name && (
          <span class="caller" title={`May ${caller.may.join(", ")}`}>
            {caller.name}
          </span>
        )}
        <button class="quiet" onClick={() => (signedIn ? signOut() : signingIn.set(true))}>
          {signedIn ? "Sign out" : "Sign in"}
        </button>
        <button
          class="quiet"
          onClick={toggleTheme}
          aria-label={`Switch to the ${dark ? "light" : "dark"} theme`}
        >
          <Icon name={dark ? "sun" : "moon"} />
        </button>
      </div>
    </header>
  );
}

function Page({ status }: { status: Resource<Status> }) {
  const { page, name } = useRoute();
  const [crash] = useErrorBoundary() as [unknown, unknown];
  if (crash) {
    return (
      <Notice tone="bad" title="The console could not draw this page">
        Reload it. Until then, <code>weir status</code> shows the same facts.
      </Notice>
    );
  }
  if (page === "") return <Overview status={status} />;
  if (page === "incidents" && name) return <IncidentPage id={name} status={status.data} />;
  if (page === "feeds" && name) return <FeedPage name={name} status={status} />;
  return (
    <Empty title="There is no such page">
      Go to the <a href="#/">overview</a>.
    </Empty>
  );
}

export function App() {
  const status = useResource<Status>(v1`/status`, STATUS_PACE);
  const caller = useResource<Caller>(v1`/whoami`, { everyMs: 30_000, version: status.error?.status }).data;
  const { page, name } = useRoute();
  const place = `${page}/${name}`;
  const session = useStore(signOuts);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(place);
  useEffect(() => {
    if (shown.current === place) return;
    shown.current = place;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);

  const locked = status.error?.status === 401 || status.error?.status === 403;
  return (
    <CallerContext.Provider value={caller}>
      <TopBar caller={caller} status={status} />
      <main ref={main} tabIndex={-1}>
        {status.error && status.at && (
          <div class="outage">
            <Notice tone="warn" title={status.error.message}>
              This is how things stood at {utc(new Date(status.at).toISOString())}. Check that{" "}
              <code>weir serve</code> is running; the page keeps trying.
            </Notice>
          </div>
        )}
        {locked ? (
          <div class="card gatehouse">
            <SignInForm problem={token.value ? status.error : undefined} />
          </div>
        ) : (
          <Page key={`${place} ${session}`} status={status} />
        )}
      </main>
      <SignInDialog />
    </CallerContext.Provider>
  );
}
