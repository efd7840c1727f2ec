import { useMemo } from "preact/hooks";
import { clock, roundStep } from "./format";
import type { FlightEvent } from "./types";

const columns = 1000;

interface Props {
  samples: { t: number; relative_altitude_m: number }[];
  events?: FlightEvent[];
  now?: number;
  onSeek?: (t: number) => void;
}

/** Height over time. With `onSeek` it is also the replay's slider. */
export function HeightPlot({ samples, events, now, onSeek }: Props) {
  const length = Math.max(samples.at(-1)?.t ?? 0, 1);
  const across = (t: number) => `${(100 * t) / length}%`;
  const drawing = useMemo(() => {
    const heights = samples.map((s) => s.relative_altitude_m);
    const low = heights.reduce((a, b) => Math.min(a, b), 0);
    const peak = heights.reduce((a, b) => Math.max(a, b), 1);
    const step = roundStep((peak - low) / (onSeek ? 3 : 2));
    const down = (h: number) => 100 - (100 * (h - low)) / ((peak - low) * 1.12);
    const line = samples.map((s) => `${((columns * s.t) / length).toFixed(1)},${down(s.relative_altitude_m).toFixed(1)}`).join(" ");
    const levels = Array.from({ length: Math.floor((peak * 1.1) / step) + 1 }, (_, i) => i * step);
    const marks = new Map(events?.filter((e) => e.kind !== "note").map((e) => [`${Math.round((300 * e.t) / length)} ${e.kind}`, e]));
    return (
      <>
        {levels.map((h) => (
          <div class="level" style={{ top: `${down(h)}%` }}>
            <span>{h} m</span>
          </div>
        ))}
        <svg viewBox={`0 0 ${columns} 100`} preserveAspectRatio="none" role="img" aria-label={`Height over time, up to ${peak.toFixed(0)} m`}>
          <polygon points={`0,100 ${line} ${columns},100`} />
          <polyline points={line} />
        </svg>
        {[...marks.values()].map((e) => (
          <i class={`mark ${e.kind}`} style={{ left: across(e.t) }} />
        ))}
      </>
    );
  }, [samples, events]);
  const slide = (e: KeyboardEvent) => {
    const by = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[e.key];
    if (!by) return;
    e.preventDefault();
    onSeek?.(Math.min(Math.max((now ?? 0) + by * (e.shiftKey ? 10 : 1), 0), length));
  };
  return (
    <div class="plot">
      {drawing}
      {onSeek && now !== undefined && (
        <>
          <input type="range" aria-label="Time" aria-valuetext={clock(now)} min={0} max={length} step="any" value={now} onKeyDown={slide} onInput={(e) => onSeek(e.currentTarget.valueAsNumber)} />
          <div class="needle" style={{ left: across(now) }} />
        </>
      )}
    </div>
  );
}
