import { render } from "preact";
import "leaflet/dist/leaflet.css";
import "./style/base.css";
import "./style/layout.css";
import "./style/panels.css";
import "./style/map.css";
import { explain, signedIn, signIn } from "./api";
import { App, Door } from "./app";
import { applyTheme } from "./theme";

async function start() {
  const problem = await signIn().then(() => "", explain);
  render(signedIn() ? <App /> : <Door problem={problem} />, document.getElementById("page")!);
}

applyTheme();
// A new link pasted into this tab changes only the fragment.
addEventListener("hashchange", () => location.reload());
void start();
