import { useEffect, useState } from "preact/hooks";
import { explain, get } from "../api";
import { clock, length } from "../format";
import { Problem, useRequest } from "../parts";
import type { Flight, FlightSummary, Setup } from "../types";
import { Replay } from "./replay";

interface FlightList {
  flights: FlightSummary[];
  more: boolean;
}

/** A page of older flights goes at the end. The first page goes before those older ones that are there already. */
function joined(old: FlightList | undefined, page: FlightList, after: string): FlightList {
  const had = old?.flights ?? [];
  const seam = had.findIndex((f) => f.id === (after || page.flights.at(-1)?.id)) + 1;
  if (after) return { ...page, flights: [...had.slice(0, seam), ...page.flights] };
  return old && seam > 0 ? { ...old, flights: [...page.flights, ...had.slice(seam)] } : page;
}

const started = (f: FlightSummary) => (f.firmware ? new Date(f.start).toLocaleString(undefined, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" }) : f.id);

/** A log goes on for 3 s after the disarming, and is written once a second. */
const logLagMs = 4500;

/** The armed vehicles as the logs have them: a new list, each time that those have caught up with an arming or a disarming. */
export function useSettled(armed: string[]): string[] {
  const [settled, settle] = useState<string[]>([]);
  useEffect(() => {
    const timer = setTimeout(() => settle(armed), logLagMs);
    return () => clearTimeout(timer);
  }, [armed.join()]);
  return settled;
}

export function Flights({ setup, armed, settled }: { setup: Setup; armed: string[]; settled: string[] }) {
  const [list, setList] = useState<FlightList>();
  const [picked, pick] = useState("last"); // which opens without waiting for the list
  const [flight, setFlight] = useState<Flight>();
  const [unread, setUnread] = useState("");
  const listing = useRequest();
  const load = (after = "") =>
    listing.run(async () => {
      const page = await get<FlightList>(`/flights?${new URLSearchParams({ after })}`);
      setList((old) => joined(old, page, after));
    });
  useEffect(() => void load(), [settled]);
  const latest = (f: FlightSummary) => list?.flights.find((other) => other.vehicle === f.vehicle)?.id === f.id;
  const underWay = (f: FlightSummary) => f.unfinished && latest(f) && [...armed, ...settled].includes(f.vehicle);

  const id = picked === "last" ? (flight?.id ?? list?.flights[0]?.id) : picked;
  const choose = (other: string) => {
    if (other === id) return;
    setFlight(undefined);
    pick(other);
  };
  useEffect(() => {
    if (flight && list && !latest(flight)) return; // its log is complete
    const left = new AbortController();
    setUnread("");
    get<Flight>(`/flights/${encodeURIComponent(flight?.id ?? picked)}`, left.signal).then(setFlight, (error) => left.signal.aborted || setUnread(explain(error)));
    return () => left.abort();
  }, [picked, settled]);

  if (list?.flights.length === 0) return <main class="nothing">No flight yet. Each is recorded from arming to disarming, and can be replayed here.</main>;
  return (
    <main class="flights with-list">
      <nav class="list" aria-label="Flights">
        <header>
          <h2>Flights</h2>
        </header>
        <Problem text={listing.error} />
        <ul>
          {list?.flights.map((f) => (
            <li key={f.id}>
              <button aria-current={f.id === id} onClick={() => choose(f.id)}>
                <span class="head">
                  <b>{started(f)}</b>
                  <span class="dim">{f.vehicle}</span>
                </span>
                <span class="dim">{f.firmware ? `${clock(f.duration_s)} · ${length(f.distance_m)}${underWay(f) ? " · under way" : f.unfinished ? " · ends armed" : ""}` : "Cannot be read"}</span>
              </button>
            </li>
          ))}
          {list?.more && (
            <li>
              <button disabled={listing.busy} onClick={() => load(list.flights.at(-1)?.id)}>
                Older flights
              </button>
            </li>
          )}
        </ul>
      </nav>
      {flight ? <Replay key={flight.id} flight={flight} setup={setup} underWay={underWay(flight)} /> : <div class="centre nothing">{unread && list ? <Problem text={unread} /> : !listing.error && "Opening…"}</div>}
    </main>
  );
}
