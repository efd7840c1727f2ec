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

const started = (f: FlightSummary) => (f.firmware ? new Date(f.start).toLocaleString(undefined, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" }) : f.id);

export function Flights({ setup }: { setup: Setup }) {
  const [list, setList] = useState<FlightList>();
  const [picked, pick] = useState("last"); // which opens without waiting for the list
  const [flight, setFlight] = useState<Flight>();
  const [unread, setUnread] = useState("");
  const listing = useRequest();
  const more = () =>
    listing.run(async () => {
      const page = await get<FlightList>(`/flights?${new URLSearchParams({ after: list?.flights.at(-1)?.id ?? "" })}`);
      setList({ flights: [...(list?.flights ?? []), ...page.flights], more: page.more });
    });
  useEffect(() => void more(), []);

  const id = picked === "last" ? (flight?.id ?? list?.flights[0]?.id) : picked;
  useEffect(() => {
    const left = new AbortController();
    setFlight(undefined);
    setUnread("");
    get<Flight>(`/flights/${encodeURIComponent(picked)}`, left.signal).then(setFlight, (error) => left.signal.aborted || setUnread(explain(error)));
    return () => left.abort();
  }, [picked]);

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
              <button aria-current={f.id === id} onClick={() => pick(f.id)}>
                <span class="head">
                  <b>{started(f)}</b>
                  <span class="dim">{f.vehicle}</span>
                </span>
                <span class="dim">{f.firmware ? `${clock(f.duration_s)} · ${length(f.distance_m)}${f.unfinished ? " · ends armed" : ""}` : "Cannot be read"}</span>
              </button>
            </li>
          ))}
          {list?.more && (
            <li>
              <button disabled={listing.busy} onClick={more}>
                Older flights
              </button>
            </li>
          )}
        </ul>
      </nav>
      {flight ? <Replay key={flight.id} flight={flight} setup={setup} /> : <div class="centre nothing">{unread && list ? <Problem text={unread} /> : !listing.error && "Opening…"}</div>}
    </main>
  );
}
