import { useState } from "preact/hooks";
import { post } from "../api";
import { clock } from "../format";
import { zoneOf } from "../map/sketch";
import { Panel, Problem, useRequest } from "../parts";
import type { Shapes, Vehicle } from "../types";
import { SketchControls, type SketchProps } from "./fence";

export function EnvelopePanel({ shapes, vehicle, onClose, ...drawing }: SketchProps & { shapes: Shapes; vehicle: Vehicle; onClose: () => void }) {
  const [values, setValues] = useState({ minutes: "30", radius: String(shapes.radius_m), ceiling: String(shapes.max_altitude_m), speed: String(shapes.max_speed_m_s) });
  const request = useRequest();
  const area = zoneOf(drawing.sketch, "envelope");
  const left = vehicle.control.envelope_s;
  const field = (key: keyof typeof values, label: string) => (
    <label>
      {label}
      <input type="number" required min={0} step="any" value={values[key]} onInput={(e) => setValues({ ...values, [key]: e.currentTarget.value })} />
    </label>
  );
  const approve = (e: Event) => {
    e.preventDefault();
    const limits = { duration_s: 60 * +values.minutes, radius_m: +values.radius, max_altitude_m: +values.ceiling, max_speed_m_s: +values.speed };
    void request.run(() => post("/envelope", { vehicle: vehicle.id, ...limits, zones: area ? [area] : [] }).then(onClose));
  };
  return (
    <Panel title={`Envelope for ${vehicle.id}`} onClose={onClose}>
      <p class="dim">{shapes.operator_approval ? "Launches inside it need no approval of their own." : "It narrows the limits for a time."} When it ends, a flying aircraft is brought home.</p>
      <form onSubmit={approve}>
        <div class="fields">
          {field("minutes", "Minutes")}
          {field("radius", "Radius, m")}
          {field("ceiling", "Ceiling, m")}
          {field("speed", "Speed, m/s")}
        </div>
        <h3>Area to keep in, if you want one</h3>
        <SketchControls {...drawing} vehicles={[vehicle]} />
        <div class="buttons">
          {left > 0 && (
            <button type="button" onClick={() => request.run(() => post("/envelope/revoke", { vehicle: vehicle.id }).then(onClose))}>
              End now ({clock(left)} left)
            </button>
          )}
          <button class="primary" disabled={request.busy || (!area && drawing.sketch.points.length > 0)}>
            {left > 0 ? "Replace" : "Approve envelope"}
          </button>
        </div>
      </form>
      <Problem text={request.error} />
    </Panel>
  );
}
