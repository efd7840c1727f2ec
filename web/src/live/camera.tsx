import { useEffect, useState } from "preact/hooks";
import { explain, getFile } from "../api";
import { sentence } from "../format";
import { IconButton } from "../icons";

const frameMs = 700;
const patienceMs = 4000;

/** The size outlasts a change of vehicle or of view. */
let lastSize: "closed" | "small" | "large" = "small";

/** The camera's picture, asked for only while it is shown. */
export function Camera({ vehicle }: { vehicle: string }) {
  const [size, setSize] = useState(lastSize);
  lastSize = size;
  const [picture, setPicture] = useState("");
  const [problem, setProblem] = useState("");
  const closed = size === "closed";
  useEffect(() => () => URL.revokeObjectURL(picture), [picture]);
  useEffect(() => {
    let shown = !closed;
    void (async () => {
      for (; shown; await new Promise((wake) => setTimeout(wake, frameMs))) {
        if (document.hidden) continue;
        try {
          const frame = await getFile(`/camera?${new URLSearchParams({ vehicle })}`, AbortSignal.timeout(patienceMs));
          if (shown) setPicture(URL.createObjectURL(frame));
          setProblem("");
        } catch (error) {
          setProblem(explain(error));
        }
      }
    })();
    return () => {
      shown = false;
      setPicture("");
    };
  }, [closed]);

  return (
    <section class={`camera floating ${size} ${problem ? "stale" : ""}`} aria-label="Camera">
      {!closed && picture && <img src={picture} alt={`What the camera of ${vehicle} sees`} />}
      {!closed && problem && <p>No new picture. {sentence(problem)}.</p>}
      <div class="corner">
        {!closed && <IconButton icon="fit" label="Larger picture" pressed={size === "large"} onClick={() => setSize(size === "large" ? "small" : "large")} />}
        <IconButton icon={closed ? "camera" : "close"} label={closed ? "Show the camera" : "Hide the camera"} onClick={() => setSize(closed ? "small" : "closed")} />
      </div>
    </section>
  );
}
