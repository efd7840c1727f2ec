import { age, clock, firmware, fixed, length, sentence, spaced, type Tone, unknown } from "../format";
import { distance } from "../map/geo";
import { Gauge, Problem } from "../parts";
import type { Reading, Shapes, Vehicle } from "../types";

const fixes = ["No GPS", "No fix", "2D", "3D", "DGPS", "RTK float", "RTK fixed", "Static", "PPP"];
const lossy = 10;

function controller({ control, read_only }: Vehicle, shapes?: Shapes): { value: string; note: string; tone: Tone } {
  if (control.by) return { value: control.by === "operator" ? "You" : sentence(control.by), note: "until release", tone: "warn" };
  if (read_only) return { value: "Read-only", note: "nothing is sent", tone: "" };
  const within = control.envelope_s > 0 ? `envelope ${clock(control.envelope_s)}` : shapes ? `within ${length(shapes.radius_m)}` : "";
  return { value: control.lease ?? "Agents", note: within, tone: "" };
}

/** Both firmwares fly to a target in the mode that hovers, and HOLD beside a moving aircraft would mislead. */
function modeOf({ mode, order }: Vehicle): string {
  if (!mode) return unknown;
  if (mode.value.word === "HOLD" && order?.target && order.name !== "hold") return "GOTO";
  return mode.value.word === "OTHER" ? mode.value.name : mode.value.word;
}

/** `silence` is how long the daemon has not answered, which every reading ages by. */
export function Instruments({ vehicle: v, shapes, silence }: { vehicle: Vehicle; shapes?: Shapes; silence?: number }) {
  const stale = (r: Reading<unknown> | null) => (r && (r.stale || silence !== undefined) ? `${age(r.age_s + (silence ?? 0))} old` : "");
  const [mode, position, battery, gps] = [v.mode?.value, v.position?.value, v.battery?.value, v.gps?.value];
  const climb = position && Math.abs(position.climb_m_s) >= 0.3 ? `${position.climb_m_s > 0 ? "↑" : "↓"} ${fixed(Math.abs(position.climb_m_s), 1)} m/s` : "";
  const charge = battery?.percent ?? 100;
  const low: Tone = !shapes ? "" : charge <= shapes.return_battery || charge <= shapes.land_battery ? "bad" : charge <= shapes.return_battery + 10 ? "warn" : "";
  const state = mode && (mode.armed ? (mode.in_air ? "in the air" : "armed") : "disarmed");
  const loss = v.link?.value;
  return (
    <section class="instruments" aria-label={`Instruments of ${v.id}`}>
      <div class="gauge identity">
        <span class="label">{v.simulated ? "Simulator" : (v.node ?? "Vehicle")}</span>
        <span class="value">{v.id}</span>
        <span class="note">{`${firmware(v.firmware)} ${v.version}`.trim() || "not heard yet"}</span>
      </div>
      <Gauge label="Mode" value={modeOf(v)} note={state} tone={mode?.armed ? "good" : ""} stale={stale(v.mode)} />
      <Gauge label="Height" value={fixed(position?.relative_altitude_m, 1)} unit="m" note={climb || (shapes && `ceiling ${shapes.max_altitude_m} m`)} stale={stale(v.position)} />
      <Gauge label="Speed" value={fixed(position?.speed_m_s, 1)} unit="m/s" note={position?.at && v.home ? `home ${length(distance(position.at, v.home))}` : ""} stale={stale(v.position)} />
      <Gauge label="Battery" value={fixed(battery?.percent)} unit="%" note={battery?.voltage_v ? `${fixed(battery.voltage_v, 1)} V` : ""} tone={low} stale={stale(v.battery)} />
      <Gauge label="GPS" value={gps ? (fixes[gps.fix] ?? unknown) : unknown} note={gps?.satellites != null ? `${gps.satellites} satellites` : ""} tone={gps && gps.fix < 3 ? "warn" : ""} stale={stale(v.gps)} />
      <Gauge label="Link" value={fixed(loss === undefined ? null : 100 - loss)} unit="%" note={v.link ? "received" : ""} tone={(loss ?? 0) >= lossy ? "warn" : ""} stale={stale(v.link)} />
      <Gauge label="Control" {...controller(v, shapes)} stale={silence === undefined ? "" : `${age(silence)} old`} />
    </section>
  );
}

/** What the vehicle is doing, and what it complains of. */
export function Progress({ vehicle: { order, mission, complaints = [] } }: { vehicle: Vehicle }) {
  const running = order?.status === "running" ? order : undefined;
  if (!running && !mission && complaints.length === 0) return null;
  const onMission = mission && (mission.status === "running" || !running) ? mission : undefined;
  return (
    <section class="progress floating" aria-label="Progress">
      {(onMission || running) && (
        <p class="head">
          <b>{onMission ? `Mission ${onMission.status}` : sentence(spaced(running!.name))}</b>
          {onMission && <span class="dim">{`item ${onMission.current_item} of ${onMission.item_count}${onMission.status === "running" ? ` · ${clock(onMission.left_s)} left` : ""}`}</span>}
        </p>
      )}
      {running && <progress value={running.fraction} aria-label="Share done" />}
      {running && !onMission && <p class="dim">{sentence(running.detail)}</p>}
      {complaints.slice(-3).map((text) => (
        <Problem key={text} tone="warn" text={`The vehicle says: “${text}”`} />
      ))}
    </section>
  );
}
