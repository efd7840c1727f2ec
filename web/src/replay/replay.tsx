import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { getFile } from "../api";
import { age, clock, firmware, fixed, length, unknown } from "../format";
import { IconButton } from "../icons";
import { circle, distance, pair } from "../map/geo";
import { Craft, Fence, Line, Mark } from "../map/layers";
import { MapView } from "../map/map";
import { Choice, Figures, Gauge, Problem, useRequest } from "../parts";
import { HeightPlot } from "../plot";
import { Timeline } from "../timeline";
import type { Flight, Setup } from "../types";

const frameMs = 50;
/** A sample that is older than this stands for a gap in the link. */
const staleAfter = 4;
const formats = { html: "Report", geojson: "GeoJSON", kml: "KML", csv: "CSV" };

export function Replay({ flight, setup, underWay }: { flight: Flight; setup: Setup; underWay: boolean }) {
  const { samples, events } = flight;
  const end = samples.at(-1)?.t ?? 0;
  // At the end it stays there, when the flight is read again and has grown.
  const [sought, setNow] = useState(Infinity);
  const now = Math.min(sought, end);
  const [playing, setPlaying] = useState(false);
  const [pace, setPace] = useState<"1" | "4" | "16" | "64">("4");
  useEffect(() => {
    if (!playing) return;
    let last = performance.now();
    const timer = setInterval(() => {
      const passed = (performance.now() - last) / 1000;
      last = performance.now();
      setNow((t) => t + passed * +pace);
    }, frameMs);
    return () => clearInterval(timer);
  }, [playing, pace]);
  useLayoutEffect(() => {
    if (now < end) return;
    setPlaying(false);
    setNow(Infinity);
  }, [now, playing]);
  const play = () => {
    if (!playing && now >= end) setNow(0);
    setPlaying(!playing);
  };

  const track = useMemo(() => samples.map(pair), [samples]);
  const index = Math.max(samples.findLastIndex((s) => s.t <= now), 0);
  const [first, s] = [samples[0], samples[index]];
  const fence = flight.fences.findLast((f) => f.t <= now);
  const whole = () => [...track, ...(fence?.anchor ? circle(fence.anchor, fence.radius_m) : [])];
  const stale = s && now - s.t > staleAfter ? `${age(now - s.t)} old` : "";
  return (
    <>
      <div class="centre">
        <section class="instruments" aria-label="Instruments in the replay">
          <div class="gauge identity replayed">
            <span class="label">Replay</span>
            <span class="value">{flight.vehicle || flight.id}</span>
            <span class="note">{firmware(flight.firmware)}</span>
          </div>
          <Gauge label="Time" value={clock(now)} note={`of ${clock(end)}`} />
          <Gauge label="Mode" value={s?.mode ?? unknown} note={s && (s.armed ? "armed" : "disarmed")} stale={stale} />
          <Gauge label="Height" value={fixed(s?.relative_altitude_m, 1)} unit="m" note={fence ? `ceiling ${fence.max_altitude_m} m` : "above launch"} stale={stale} />
          <Gauge label="Speed" value={fixed(s?.speed_m_s, 1)} unit="m/s" note={s && first && `start ${length(distance(s, first))}`} stale={stale} />
          <Gauge label="Battery" value={fixed(s?.battery_percent)} unit="%" stale={stale} />
        </section>
        <div class="stage">
          {first && s ? (
            <MapView tiles={setup.tiles} origin={first} opening={track} follow={s} whole={whole}>
              {fence && <Fence bounds={fence} />}
              <Line points={track} className="track whole" />
              <Line points={track.slice(0, index + 1)} className="track" />
              <Mark at={first} className="home" text="H" />
              <Craft at={s} heading={s.heading_deg} label={s.armed ? `${fixed(s.relative_altitude_m)} m` : ""} state={`chosen armed ${stale && "stale"}`} />
            </MapView>
          ) : (
            <div class="map nothing">This flight has no track.</div>
          )}
        </div>
        <section class="player" aria-label="Player">
          <div class="transport">
            <IconButton icon={playing ? "hold" : "play"} label={playing ? "Pause" : "Play"} onClick={play} />
            <Choice label="Speed of the replay" options={{ 1: "1×", 4: "4×", 16: "16×", 64: "64×" }} value={pace} onChange={setPace} />
            <h3>Height above the launch point</h3>
          </div>
          <HeightPlot samples={samples} events={events} now={now} onSeek={setNow} />
        </section>
      </div>
      <aside class="side">
        <div class="cards">
          <Summary flight={flight} underWay={underWay} />
        </div>
        <Timeline events={events} now={now} onSeek={setNow} />
      </aside>
    </>
  );
}

function Summary({ flight: f, underWay }: { flight: Flight; underWay: boolean }) {
  const request = useRequest();
  const save = async (format: string) => {
    const href = URL.createObjectURL(await getFile(`/flights/${encodeURIComponent(f.id)}/${format}`));
    Object.assign(document.createElement("a"), { href, download: `${f.id}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return (
    <section class="card" aria-label="Summary">
      <header>
        <h2>{new Date(f.start).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" })}</h2>
      </header>
      <Figures
        of={{
          "Time armed": clock(f.duration_s),
          Distance: length(f.distance_m),
          Highest: `${fixed(f.max_altitude_m, 1)} m`,
          Fastest: `${fixed(f.max_speed_m_s, 1)} m/s`,
          "Battery used": `${fixed(f.battery_used_percent)} %`,
          Refusals: String(f.events.filter((e) => e.kind === "refused").length),
        }}
      />
      {[...(underWay ? ["this flight is under way, and this is a recording: Live shows where it is now"] : f.unfinished ? ["the log ends with the vehicle armed"] : []), ...f.problems].map((text) => (
        <Problem tone="warn" text={text} />
      ))}
      {f.fences.length === 0 && <p class="dim">No fence is on record for this flight.</p>}
      <div class="buttons exports" role="group" aria-label="Export">
        {Object.entries(formats).map(([format, name]) => (
          <button key={format} onClick={() => request.run(() => save(format))}>
            {name}
          </button>
        ))}
      </div>
      <Problem text={request.error} />
    </section>
  );
}
