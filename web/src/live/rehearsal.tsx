import { clock, fixed, length } from "../format";
import { Figures, Problem } from "../parts";
import { HeightPlot } from "../plot";
import type { Preview } from "../types";

/** How a flight went in the private simulator, and why the gate would refuse it. */
export function Rehearsal({ preview: { problems, rehearsal: r, track } }: { preview: Preview }) {
  const closest = r?.closest ?? [];
  const spare = (...limits: string[]) => Math.min(...closest.filter((c) => limits.includes(c.limit)).map((c) => c.spare));
  const room = { fence: spare("radius", "keep_in", "keep_out"), ceiling: spare("ceiling") };
  return (
    <>
      {problems.map((text) => (
        <Problem text={text} />
      ))}
      {r && (
        <div class="rehearsal" role="group" aria-label="Rehearsal">
          <h3>Rehearsed in calm air</h3>
          <Figures of={{ Time: clock(r.duration_s), Distance: length(r.distance_m), "Battery left": `${fixed(r.battery_end_percent)} %` }} />
          <HeightPlot samples={track} />
          <p class="dim">
            {Object.entries(room)
              .filter(([, metres]) => Number.isFinite(metres))
              .map(([limit, metres]) => `${length(Math.abs(metres))} ${metres < 0 ? "beyond" : "clear of"} the ${limit}`)
              .join(", ")}
          </p>
          <Problem text={r.problem} />
          {r.notes?.map((note) => (
            <Problem tone="warn" text={note} />
          ))}
        </div>
      )}
    </>
  );
}
