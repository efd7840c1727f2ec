import { useEffect, useState } from "preact/hooks";
import { explain, get, post } from "../api";
import { clock, count, sentence, unplaced } from "../format";
import { Problem, useRequest } from "../parts";
import type { Approval, Preview } from "../types";
import { Rehearsal } from "./rehearsal";

/** A request cannot be approved in its first moment on the page, when a press was meant for what stood there before. */
const unseenMs = 800;

type Request = Preview & { action: unknown };

interface Props {
  rehearses: boolean;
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

function Asking({ approval: a, rehearses, onPreview }: Props & { approval: Approval }) {
  const [request, setRequest] = useState<Request>();
  const [unrehearsed, setUnrehearsed] = useState("");
  const [seen, setSeen] = useState(false);
  const answer = useRequest();
  useEffect(() => {
    const timer = setTimeout(() => setSeen(true), unseenMs);
    const left = new AbortController();
    if (rehearses) get<Request>(`/approvals/${a.id}`, left.signal).then(setRequest, (error) => setUnrehearsed(`it cannot be drawn: ${explain(error)}`));
    return () => {
      clearTimeout(timer);
      left.abort();
      onPreview(undefined);
    };
  }, []);
  useEffect(() => onPreview(request), [request]);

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
      <p class="summary">{sentence(rehearses ? unplaced(a.summary) : a.summary)}</p>
      {/* The buttons come before the rehearsal, so that its arrival does not move them. */}
      <div class="buttons">
        <button disabled={answer.busy} onClick={() => answer.run(() => post("/deny", { id: a.id }))}>
          Deny
        </button>
        <button class={critical ? "danger" : "primary"} disabled={answer.busy || !seen} onClick={() => answer.run(() => post("/approve", { id: a.id }))}>
          Approve
        </button>
      </div>
      <Problem text={answer.error} />
      {request ? <Rehearsal preview={request} /> : unrehearsed ? <Problem tone="warn" text={unrehearsed} /> : rehearses && <p class="dim">Rehearsing…</p>}
      {request && (
        <details>
          <summary>The exact action</summary>
          <pre tabIndex={0}>{JSON.stringify(request.action, null, 1)}</pre>
        </details>
      )}
    </section>
  );
}
