import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { explain, post } from "../api";
import { count, sentence } from "../format";
import { Panel, Problem, useRequest } from "../parts";
import type { MissionFile, Preview, Vehicle } from "../types";
import { Rehearsal } from "./rehearsal";

const largestMiB = 32;
const endings: Record<string, string> = { hold: "hovers at the last", return: "returns and lands", land: "lands at the last" };

/** Takes a file that is dropped anywhere on the page. It reports whether one is being dragged over it. */
export function useDrop(take: (file?: File) => void): boolean {
  const [dragging, setDragging] = useState(false);
  const latest = useRef(take);
  latest.current = take;
  useLayoutEffect(() => {
    const listening = new AbortController();
    const listen = (e: DragEvent) => {
      if (!e.dataTransfer?.types.includes("Files")) return;
      e.preventDefault();
      setDragging(e.type === "dragover" || (e.type === "dragleave" && e.relatedTarget !== null));
      if (e.type === "drop") latest.current(e.dataTransfer.files[0]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, listen, { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return dragging;
}

export function MissionPanel({ file, vehicle, onPreview, onClose }: { file: File; vehicle: Vehicle; onPreview: (preview?: Preview) => void; onClose: () => void }) {
  const [height, setHeight] = useState("");
  const [read, setRead] = useState<MissionFile>();
  const [unread, setUnread] = useState("");
  const [done, setDone] = useState("");
  const request = useRequest();
  useLayoutEffect(() => {
    setRead(undefined);
    setUnread(file.size > largestMiB << 20 ? `the file is larger than ${largestMiB} MiB; split the mission` : "");
    if (file.size > largestMiB << 20) return;
    const left = new AbortController();
    const query = new URLSearchParams({ vehicle: vehicle.id, name: file.name, altitude_m: height });
    post<MissionFile>(`/mission?${query}`, file, left.signal).then(setRead, (error) => left.signal.aborted || setUnread(explain(error)));
    return () => left.abort();
  }, [height, vehicle.control.by, vehicle.mode?.value.in_air]); // which all change the verdict
  useLayoutEffect(() => {
    onPreview(read);
    return () => onPreview(undefined);
  }, [read]);

  const share = async () => setDone(`Agents can now fly it: start_mission with file “${(await post<{ file: string }>("/mission/share", { id: read?.id })).file}”.`);
  const addZones = () => post("/fence/add", { zones: read?.zones }).then(() => setDone("Its zones now bind. Remove them under Fence."));
  const route = read?.route;
  return (
    <Panel title="Mission file" onClose={onClose}>
      <p>
        <b>{file.name}</b>
        {route && <span class="dim">{` · ${count(route.waypoints.filter((w) => w.item).length, "waypoint")}, then it ${endings[route.ending]}`}</span>}
      </p>
      {read?.id && (
        <div class="buttons">
          {read.zones.length > 0 && <button onClick={() => request.run(addZones)}>Add its {count(read.zones.length, "zone")}</button>}
          <button disabled={request.busy} onClick={() => request.run(share)}>
            Hand to agents
          </button>
          {route && (
            <button class="primary" disabled={request.busy || read.refused} onClick={() => request.run(() => post("/mission/fly", { id: read.id }).then(onClose))}>
              {vehicle.mode?.value.in_air ? "Fly it" : "Arm and fly"}
            </button>
          )}
        </div>
      )}
      <Problem text={request.error} />
      {done && <p role="status">{done}</p>}
      <Problem text={unread} />
      {read ? <Rehearsal preview={read} /> : !unread && <p class="dim">Checking and rehearsing…</p>}
      {read && read.notes.length > 0 && (
        <ul class="notes">
          {read.notes.map((note) => (
            <li>{sentence(note)}</li>
          ))}
        </ul>
      )}
      {(height || (read?.id && (route || read.refused))) && (
        <label class="row">
          <span class="dim">Fly it all at one height, m</span>
          <input type="number" class="short" step="any" placeholder="as filed" defaultValue={height} onChange={(e) => setHeight(e.currentTarget.value)} />
        </label>
      )}
    </Panel>
  );
}
