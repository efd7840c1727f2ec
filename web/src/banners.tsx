import { post } from "./api";
import type { Feed } from "./feed";
import { age, sentence } from "./format";
import { Icon } from "./icons";
import { useRequest } from "./parts";
import type { Vehicle } from "./types";

/** What the operator must not miss, in every view. */
export function Banners({ feed, chosen }: { feed: Feed; chosen: string }) {
  if (feed.lost !== undefined) {
    return (
      <div class="banner bad" role="alert">
        <Icon name="alert" />
        <p>
          <b>No contact with the daemon</b> <span aria-hidden="true">for {age(feed.lost)}</span>. Nothing here is current, and a stop may not get through: use the radio.
        </p>
      </div>
    );
  }
  const vehicles = feed.update?.vehicles ?? [];
  const vehicle = vehicles.find((v) => v.id === chosen);
  return (
    <>
      {vehicle?.problem && (
        <div class={`banner ${vehicle.link ? "bad" : "warn"}`} role="status" aria-live="off">
          <Icon name="alert" />
          <p>
            <b>{vehicle.link ? `No contact with ${vehicle.id}.` : `Waiting for ${vehicle.id}.`}</b> {sentence(vehicle.problem)}.
          </p>
        </div>
      )}
      {vehicle?.control.by && <Locked vehicle={vehicle} others={vehicles.filter((v) => v !== vehicle && v.control.by === "operator" && heard(v))} />}
    </>
  );
}

/** Releasing a vehicle that is not heard frees its airspace, which no release of all may do in passing. */
const heard = (v: Vehicle) => !v.link?.stale;

function Locked({ vehicle, others }: { vehicle: Vehicle; others: Vehicle[] }) {
  const { by, why } = vehicle.control;
  const request = useRequest();
  // Each is named, so that none is taken from its pilot or a failsafe unseen.
  const release = (all: Vehicle[]) => request.run(() => Promise.all(all.map((v) => post("/release", { vehicle: v.id }))));
  return (
    <div class="banner warn" role="status">
      <Icon name="lock" />
      <p>
        <b>{by === "operator" ? `You have stopped ${vehicle.id}.` : `The ${by} has taken ${vehicle.id}.`}</b> {by !== "operator" && why && `${sentence(why)}. `}
        Agents are locked out. {vehicle.reservation && !heard(vehicle) && "A release also frees its airspace: first be sure that it is down. "}
        {request.error && `The release failed: ${request.error}.`}
      </p>
      <button onClick={() => release([vehicle])}>Release</button>
      {by === "operator" && heard(vehicle) && others.length > 0 && <button onClick={() => release([vehicle, ...others])}>Release all {others.length + 1}</button>}
    </div>
  );
}
