import { useState } from "preact/hooks";
import { fixed, standing } from "../format";
import type { Approval, Vehicle } from "../types";

/** A longer list gets a search field, and no more than `mostListed` rows. */
const shortList = 12;
const mostListed = 100;

export function Fleet({ vehicles, approvals, chosen, onChoose }: { vehicles: Vehicle[]; approvals: Approval[]; chosen: string; onChoose: (id: string) => void }) {
  const [search, setSearch] = useState("");
  const rows = vehicles.map((v) => ({ v, ...standing(v), ...(approvals.some((a) => a.vehicle === v.id) && { text: "Asks for approval", tone: "warn" }) }));
  const troubled = (row: { tone: string }) => Number(row.tone === "bad" || row.tone === "warn");
  const found = rows.filter(({ v, text }) => `${v.id} ${v.node ?? ""} ${text}`.toLowerCase().includes(search.toLowerCase()));
  // Rows keep their places, unless some must be left out: then trouble comes first.
  const listed = found.length > mostListed ? found.toSorted((a, b) => troubled(b) - troubled(a)).slice(0, mostListed) : found;
  return (
    <nav class="list" aria-label="Fleet">
      <header>
        <h2>Fleet</h2>
        <span class="dim">
          {vehicles.filter((v) => v.mode?.value.in_air).length} of {vehicles.length} flying
        </span>
      </header>
      {vehicles.length > shortList && <input type="search" placeholder="Name or state" aria-label="Find a vehicle" value={search} onInput={(e) => setSearch(e.currentTarget.value)} />}
      <ul>
        {listed.map(({ v, text, tone }) => (
          <li key={v.id}>
            <button aria-current={v.id === chosen} onClick={() => onChoose(v.id)} title={v.reservation?.doing}>
              <span class="head">
                <b>{v.id}</b>
                <span class={v.link?.stale ? "struck" : "dim"}>
                  {fixed(v.position?.value.relative_altitude_m)} m · {fixed(v.battery?.value.percent)} %
                </span>
              </span>
              <span class={`state ${tone}`}>
                {text}
              </span>
            </button>
          </li>
        ))}
        {found.length > listed.length && <li class="empty">{found.length - listed.length} more: search for them.</li>}
      </ul>
    </nav>
  );
}
