import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((dir) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(dir, name)));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
const noBrowser = "no Chromium is on the PATH; install it, or set CHROMIUM to its file";

/** Why the browser tests are left out, if they are. With CI=true they fail instead. */
export const skip = !executablePath && process.env.CI !== "true" && noBrowser;

/** Chromium gets a home folder of its own, since it does not start without one that it can write to. */
export function openBrowser() {
  if (!executablePath) throw new Error(noBrowser);
  const home = mkdtempSync(join(tmpdir(), "mavgate-chromium-"));
  process.on("exit", () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  const env = { ...process.env, HOME: home, XDG_CONFIG_HOME: home, XDG_CACHE_HOME: home };
  return chromium.launch({ executablePath, env, args: ["--disable-gpu", "--disable-quic"] });
}
