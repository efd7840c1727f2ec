import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Feed } from "../feed";
import { Icon, type IconName } from "../icons";
import { Proposal } from "../map/layers";
import { type Sketch, Sketching } from "../map/sketch";
import { Timeline } from "../timeline";
import type { Preview, Setup } from "../types";
import { Approvals } from "./approvals";
import { Camera } from "./camera";
import { EnvelopePanel } from "./envelope";
import { FencePanel } from "./fence";
import { Fleet } from "./fleet";
import { Instruments, Progress } from "./instruments";
import { MissionPanel, useDrop } from "./mission";
import { Situation } from "./situation";
import { TaskBox } from "./task";

/** The panel that is open. A mission's has its file, and the others what is being drawn. */
type Tool = { name: "fence" | "envelope"; sketch: Sketch } | { name: "mission"; file: File; opened: number };

export function Live({ feed, setup, chosen, onChoose }: { feed: Feed; setup: Setup; chosen: string; onChoose: (id: string) => void }) {
  const [tool, setTool] = useState<Tool>();
  const [asked, setAsked] = useState<Preview>();
  const [dropped, setDropped] = useState<Preview>();
  const picker = useRef<HTMLInputElement>(null);
  const open = (file?: File) => file && setup.desk && setTool({ name: "mission", file, opened: performance.now() });
  const dragging = useDrop(open);
  const close = () => setTool(undefined);
  useLayoutEffect(() => setTool((old) => (old?.name === "fence" ? old : undefined)), [chosen]); // the others are for one vehicle

  const { update } = feed;
  const vehicles = update?.vehicles ?? [];
  const vehicle = vehicles.find((v) => v.id === chosen);
  if (!update || !vehicle) return <main class="nothing">No vehicle has joined yet.</main>;
  // Until the next update, the details are still those of the vehicle that was chosen before.
  const current = update.chosen === chosen;
  const { shapes } = feed;
  const redraw = (change: (old: Sketch) => Sketch) => setTool((old) => (old && old.name !== "mission" ? { ...old, sketch: change(old.sketch) } : old));
  const toggle = (name: "fence" | "envelope") => setTool(tool?.name === name ? undefined : { name, sketch: { kind: name === "fence" ? "out" : "in", shape: "polygon", points: [] } });
  const button = (icon: IconName, label: string, pressed: boolean, onClick: () => void) => (
    <button aria-pressed={pressed} onClick={onClick}>
      <Icon name={icon} />
      {label}
    </button>
  );

  return (
    <main class={`live ${vehicles.length > 1 ? "with-list" : ""}`}>
      {vehicles.length > 1 && <Fleet vehicles={vehicles} approvals={update.approvals} chosen={chosen} onChoose={onChoose} />}
      <div class="centre">
        <Instruments vehicle={vehicle} shapes={shapes} silence={feed.lost} />
        <div class="stage">
          <Situation feed={feed} setup={setup} vehicle={vehicle} current={current} onChoose={onChoose}>
            {dropped ? <Proposal key="dropped" preview={dropped} /> : asked && <Proposal key="asked" preview={asked} />}
            {tool && tool.name !== "mission" && <Sketching sketch={tool.sketch} onChange={redraw} />}
          </Situation>
          <div class="map-tools floating" role="group" aria-label="Limits and missions">
            {setup.desk && button("fence", "Fence", tool?.name === "fence", () => toggle("fence"))}
            {button("envelope", "Envelope", tool?.name === "envelope", () => toggle("envelope"))}
            {setup.desk && button("file", "Mission file", tool?.name === "mission", () => picker.current?.click())}
            <input
              type="file"
              hidden
              ref={picker}
              onChange={({ currentTarget: input }) => {
                open(input.files?.[0]);
                input.value = "";
              }}
            />
          </div>
          <Progress vehicle={vehicle} />
          {current && update.camera && <Camera key={chosen} vehicle={chosen} />}
          {dragging && setup.desk && <div class="drop">Drop a mission file to check and rehearse it</div>}
        </div>
      </div>
      <aside class="side">
        <div class="cards">
          <Approvals approvals={update.approvals} rehearses={setup.desk} covered={!!dropped} onPreview={setAsked} />
          {tool?.name === "fence" && <FencePanel sketch={tool.sketch} shapes={shapes} vehicles={vehicles} onSketch={redraw} onClose={close} />}
          {tool?.name === "envelope" && shapes && <EnvelopePanel sketch={tool.sketch} shapes={shapes} vehicle={vehicle} onSketch={redraw} onClose={close} />}
          {tool?.name === "mission" && <MissionPanel key={tool.opened} file={tool.file} vehicle={vehicle} onPreview={setDropped} onClose={close} />}
          {setup.tasks && <TaskBox key={chosen} model={setup.model} vehicle={vehicle} task={current ? update.task : null} hidden={!!tool} brief={update.approvals.length > 0} />}
        </div>
        <Timeline events={feed.events} fleet={vehicles.length > 1} />
      </aside>
    </main>
  );
}
