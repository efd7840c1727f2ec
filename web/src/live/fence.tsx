import { useState } from "preact/hooks";
import { post } from "../api";
import { IconButton } from "../icons";
import { outline } from "../map/geo";
import { hint, type Sketch, zoneOf } from "../map/sketch";
import { Choice, Panel, Problem, useRequest } from "../parts";
import type { LatLon, Shapes, Vehicle, Zone } from "../types";

export interface SketchProps {
  sketch: Sketch;
  onSketch: (change: (old: Sketch) => Sketch) => void;
}

function forbids(zone: Zone, { latitude_deg: y, longitude_deg: x }: LatLon): boolean {
  const crossings = outline(zone).filter(([y1, x1], i, ring) => {
    const [y2, x2] = ring.at(i - 1)!;
    return y1 > y !== y2 > y && x < x1 + ((y - y1) / (y2 - y1)) * (x2 - x1);
  });
  return (crossings.length % 2 === 1) !== zone.keep_in;
}

/** The shape of a sketch, how to go on with it, and whom it would shut out. */
export function SketchControls({ sketch, onSketch, vehicles }: SketchProps & { vehicles: Vehicle[] }) {
  const zone = zoneOf(sketch, "");
  const caught = vehicles.filter((v) => zone && [v.position?.value.at, v.home].some((at) => at && forbids(zone, at)));
  return (
    <>
      <div class="row">
        <Choice label="Shape" options={{ polygon: "Polygon", circle: "Circle" }} value={sketch.shape} onChange={(shape) => onSketch((old) => ({ ...old, shape, points: [] }))} />
        <button type="button" disabled={sketch.points.length === 0} onClick={() => onSketch((old) => ({ ...old, points: old.points.slice(0, -1) }))}>
          Undo point
        </button>
      </div>
      <p class="dim" role="status">
        {hint(sketch)}
      </p>
      {caught.length > 0 && <Problem tone="warn" text={`This forbids the place or the home of ${caught.slice(0, 5).map((v) => v.id).join(", ")}${caught.length > 5 ? " and more" : ""}.`} />}
    </>
  );
}

export function FencePanel({ shapes, vehicles, onClose, ...drawing }: SketchProps & { shapes?: Shapes; vehicles: Vehicle[]; onClose: () => void }) {
  const { sketch, onSketch } = drawing;
  const [name, setName] = useState("");
  const [doomed, setDoomed] = useState("");
  const request = useRequest();
  const zone = zoneOf(sketch, name);
  const drawn = shapes?.zones.filter((z) => z.source === "drawn") ?? [];
  const add = (e: Event) => {
    e.preventDefault();
    void request.run(async () => {
      await post("/fence/add", { zones: [zone] });
      setName("");
      onSketch((old) => ({ ...old, points: [] }));
    });
  };
  return (
    <Panel title="Draw a fence" onClose={onClose}>
      <form onSubmit={add}>
        <Choice label="Kind" options={{ out: "Keep out", in: "Keep in" }} value={sketch.kind} onChange={(kind) => onSketch((old) => ({ ...old, kind }))} />
        <SketchControls {...drawing} vehicles={vehicles} />
        <div class="row">
          <input aria-label="Name" placeholder="Name, such as car park" maxLength={80} value={name} onInput={(e) => setName(e.currentTarget.value)} />
          <button class="primary" disabled={!zone || request.busy}>
            Add zone
          </button>
        </div>
      </form>
      <Problem text={request.error} />
      <p class="dim">A zone binds {vehicles.length > 1 ? "every vehicle " : ""}at once, at any height, and outlasts a restart.</p>
      <ul class="zones" aria-label="Drawn zones">
        {drawn.map((z) => (
          <li key={z.name}>
            <span class={`tag ${z.keep_in ? "" : "bad"}`}>{z.keep_in ? "keep in" : "keep out"}</span>
            <b>{z.name}</b>
            {doomed === z.name ? (
              <button class="danger" ref={(button) => button?.focus()} onBlur={() => setDoomed("")} onClick={() => request.run(() => post("/fence/remove", { name: z.name }).then(() => setDoomed("")))}>
                Remove
              </button>
            ) : (
              <IconButton icon="close" label={`Remove ${z.name}`} onClick={() => setDoomed(z.name)} />
            )}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
