import { useLayoutEffect, useState } from "preact/hooks";
import { explain, get, post } from "../api";
import { clock, count, sentence, unplaced } from "../format";
import { Problem, useRequest } from "../parts";
import type { Approval, Preview } from "../types";
import { Rehearsal } from "./rehearsal";

/** A request cannot be approved in the first moment that it is shown, when a press was meant for what stood there before. */
const unseenMs = 800;
const retryMs = 1000;

type Request = Preview & { action: unknown };

interface Props {
  rehearses: boolean;
  /** Set while the map shows a mission file in place of the request. */
  covered: boolean;
  onPreview: (preview?: Preview) => void;
}

/** One request is open at a time, so that the map shows what the buttons would answer. */
export function Approvals({ approvals, ...props }: Props & { approvals: Approval[] }) {
  const [picked, pick] = useState("");
  const open = approvals.find((a) => a.id === picked) ?? approvals[0];
  const others = approvals.filter((a) => a !== open);
  return (
    <div class="approvals" aria-live="polite">
      {open && <Asking key={open.id} approval={open} {...props} />}
      {others.length > 0 && (
        <details class="card">
          <summary>{count(others.length, "more request")}</summary>
          {others.map((a) => (
            <button key={a.id} class="other" onClick={() => pick(a.id)}>
              {a.caller} → {a.vehicle}: {a.summary}
            </button>
          ))}
        </details>
      )}
    </div>
  );
}

/** What is known of a request so far. */
interface Details {
  action?: unknown;
  preview?: Preview;
  problem?: string;
  done?: boolean;
}

/** The drawing comes first, since a rehearsal may be slow or fail. Where there can be none, the action comes alone. */
async function learn(id: string, rehearses: boolean, signal: AbortSignal, show: (details: Details) => void) {
  let known: Details = {};
  try {
    for (const query of rehearses ? ["?rehearse=false", ""] : []) {
      const preview = await get<Request>(`/approvals/${id}${query}`, signal);
      show((known = { action: preview.action, preview }));
    }
  } catch (error) {
    known = { ...known, problem: `it cannot be ${known.preview ? "rehearsed" : "drawn"}: ${explain(error)}` };
  }
  while (!known.action && !signal.aborted) {
    const list = await get<{ approvals: { id: string; action: unknown }[] }>("/approvals", signal).catch(() => undefined);
    known = { ...known, action: list?.approvals.find((a) => a.id === id)?.action };
    if (!known.action) await new Promise((again) => setTimeout(again, retryMs));
  }
  show({ ...known, done: true });
}

function Asking({ approval: a, rehearses, covered, onPreview }: Props & { approval: Approval }) {
  const [{ action, preview, problem, done }, setDetails] = useState<Details>({});
  const [seen, setSeen] = useState(false);
  const answer = useRequest();
  useLayoutEffect(() => {
    const left = new AbortController();
    void learn(a.id, rehearses, left.signal, setDetails);
    return () => {
      left.abort();
      onPreview(undefined);
    };
  }, []);
  useLayoutEffect(() => onPreview(preview), [preview]);
  const shown = !!action && !covered;
  useLayoutEffect(() => {
    setSeen(false);
    const timer = shown ? setTimeout(() => setSeen(true), unseenMs) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  const drawn = !!preview?.from && !!(preview.route ?? preview.zones);

  const critical = a.tier === "critical";
  return (
    <section class={`card asking ${critical ? "critical" : ""}`} aria-label="Approval">
      <header>
        <h2>{critical ? "Critical request" : "Approval needed"}</h2>
        <span class="dim" aria-hidden="true">
          {clock(a.expires_in_s)} left
        </span>
      </header>
      <p class="dim">
        <b>{a.caller}</b> asks <b>{a.vehicle}</b> to:
      </p>
      <p class="summary">{sentence(rehearses && (drawn || !action) ? unplaced(a.summary) : a.summary)}</p>
      {/* The buttons come before the rehearsal, so that its arrival does not move them. */}
      <div class="buttons">
        <button disabled={answer.busy} onClick={() => answer.run(() => post("/deny", { id: a.id }))}>
          Deny
        </button>
        <button class={critical ? "danger" : "primary"} disabled={answer.busy || !shown || !seen} onClick={() => answer.run(() => post("/approve", { id: a.id }))}>
          Approve
        </button>
      </div>
      <Problem text={answer.error} />
      {covered && <Problem tone="warn" text="the map shows your mission file; close that to see this request and approve it" />}
      {preview && <Rehearsal preview={preview} />}
      {problem && <Problem tone="warn" text={problem} />}
      {!done && <p class="dim">{action ? "Rehearsing…" : "Fetching the action…"}</p>}
      {!!action && (
        <details open={!drawn}>
          <summary>The exact action</summary>
          <pre tabIndex={0}>{JSON.stringify(action, null, 1)}</pre>
        </details>
      )}
    </section>
  );
}
