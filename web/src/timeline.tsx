import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clock, compact, sentence, unplaced } from "./format";
import { Icon } from "./icons";
import { Choice } from "./parts";
import type { FlightEvent } from "./types";

const shownRows = 300;

interface Row {
  event: FlightEvent;
  repeats: number;
}

const gist = (e: FlightEvent) => [e.kind, e.vehicle, e.caller, e.title, e.arguments, e.rule].join("\n");

/** Newest first. A run of the same call is one row, so that a flood does not bury the rest, and alerts have rows beyond the others'. */
function rowsOf(events: FlightEvent[]): Row[] {
  const rows: Row[] = [];
  let last: Row | undefined;
  for (const event of events.toReversed()) {
    if (last && gist(last.event) === gist(event) && (event.rule || last.event.message === event.message)) last.repeats++;
    else if (rows.length < (event.kind === "alert" ? 2 * shownRows : shownRows)) rows.push((last = { event, repeats: 1 }));
    else last = undefined;
  }
  return rows;
}

const verdicts = { allowed: "allowed", asked: "waits", refused: "refused", failed: "failed", alert: "", note: "" };

/** The events whose ids do not read as a title. */
const titles = new Map([
  ["approval.approved", "Approved"],
  ["approval.denied", "Denied"],
  ["geofence.drawn", "Fence changed"],
  ["order.done", "Done"],
  ["owner.failsafe", "Failsafe"],
  ["owner.operator", "Stopped"],
  ["owner.pilot", "The pilot took over"],
  ["owner.released", "Released"],
  ["token.rejected", "Request turned away"],
  ["vehicle.text", "The vehicle says"],
]);

interface Props {
  events: FlightEvent[];
  /** Whether rows name their vehicle. */
  fleet?: boolean;
  /** In a replay: the time shown, and how to go to another. */
  now?: number;
  onSeek?: (t: number) => void;
}

export function Timeline({ events, fleet, now, onSeek }: Props) {
  const [filter, setFilter] = useState<"all" | "problems">("all");
  const matching = useMemo(() => events.filter((e) => filter === "all" || !["allowed", "note"].includes(e.kind)), [events, filter]);
  const reached = now === undefined ? matching.length : matching.findLastIndex((e) => e.t <= now) + 1;
  const list = useRef<HTMLOListElement>(null);
  const items = useMemo(() => {
    const rows = rowsOf(matching.slice(0, Math.max(reached + shownRows / 2, shownRows)));
    const current = matching[reached - 1]?.t ?? -1;
    return rows.map((row) => <Line key={row.event.seq || row.event.time} {...row} fleet={fleet} ahead={onSeek && row.event.t > current} onSeek={onSeek} />);
  }, [matching, reached, fleet]);
  useLayoutEffect(() => {
    const latest = onSeek && list.current?.querySelector<HTMLElement>("li:not(.ahead)");
    if (latest && !list.current?.matches(":hover, :focus-within")) list.current?.scrollTo({ top: latest.offsetTop - 90 });
  }, [items]);
  return (
    <section class="timeline" aria-label="Timeline">
      <header>
        <h2>Timeline</h2>
        <Choice label="Show" options={{ all: "All", problems: "Problems" }} value={filter} onChange={setFilter} />
      </header>
      <ol ref={list} tabIndex={0} aria-label="Events, newest first">
        {items}
        {items.length === 0 && <li class="empty">{filter === "all" ? "Calls, verdicts and alerts appear here." : "No refusal, failure or alert."}</li>}
      </ol>
    </section>
  );
}

function Line({ event: e, repeats, fleet, ahead, onSeek }: Row & { fleet?: boolean; ahead?: boolean; onSeek?: (t: number) => void }) {
  const call = verdicts[e.kind] !== "";
  const who = [e.caller, fleet && e.vehicle].filter(Boolean).join(" → ");
  const given = compact(e.arguments ?? "");
  return (
    <li class={`${e.kind} ${ahead ? "ahead" : ""}`}>
      <Icon name={e.kind} />
      <p class="head">
        <b>{call ? e.title : (titles.get(e.title) ?? sentence(e.title.replace(/[._]/g, " ")))}</b>
        {call && <span class="verdict">{verdicts[e.kind]}</span>}
        {repeats > 1 && <span class="tag">×{repeats}</span>}
        {who && <span class="dim">{who}</span>}
      </p>
      {onSeek ? (
        <button class="when" title="Go to this moment" onClick={() => onSeek(e.t)}>
          {clock(e.t)}
        </button>
      ) : (
        <time class="when" dateTime={e.time}>
          {new Date(e.time).toTimeString().slice(0, 8)}
        </time>
      )}
      {given && (
        <p class="arguments" title={e.arguments} tabIndex={-1}>
          {given}
        </p>
      )}
      {e.message && e.kind !== "asked" && (
        <p class="message">
          {unplaced(e.message)} {e.rule && <code>{e.rule}</code>}
        </p>
      )}
    </li>
  );
}
