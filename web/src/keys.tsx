import { Panel } from "./parts";

const keys = {
  "Alt Shift H": "Hold",
  "Alt Shift R": "Return",
  "Alt Shift L": "Land",
  "Alt Shift A": "Hold every vehicle",
  "← ↑ ↓ →": "Move the map",
  "+ −": "Zoom the map",
  Enter: "While drawing, add a point at the cross",
  Backspace: "Take the last point back",
  Esc: "Close a panel, or leave the task box",
};

export function Keys({ onClose }: { onClose: () => void }) {
  return (
    <div class="keys">
      <Panel title="Keyboard" onClose={onClose}>
        <dl>
          {Object.entries(keys).flatMap(([chord, does]) => [
            <dt>
              {chord.split(" ").map((key) => (
                <kbd>{key}</kbd>
              ))}
            </dt>,
            <dd>{does}</dd>,
          ])}
        </dl>
      </Panel>
    </div>
  );
}
