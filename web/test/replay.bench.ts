// Flies for an hour in a fast simulator, and times from the press on Flights to the painted replay.
import { openBrowser } from "./browser.js";
import { Daemon } from "./daemon.js";

const daemon = await new Daemon(["--sim", "--speed", "60", "--battery", "2h"]).start();
try {
  await daemon.ready();
  const corners = [[0, 150], [150, 0], [0, -150], [-150, 0]];
  const items = Array.from({ length: 88 }, (_, i) => ({ east_m: corners[i % 4]![0], north_m: corners[i % 4]![1], relative_altitude_m: 20 + (i % 20), speed_m_s: 5 }));
  let result = await daemon.call("start_mission", { items, ending: "return", arm: true, confirm: true });
  while (result.mission_started || result.status === "running") result = await daemon.call("wait");
  if (result.status !== "done") throw new Error(JSON.stringify(result));
  await daemon.run("shutdown");
  await daemon.kill();

  const browser = await openBrowser();
  for (let run = 0; run < 5; run++) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.goto((await daemon.start()).link); // a new daemon has read nothing yet
    await page.locator(".craft").waitFor();
    const took = await page.getByRole("button", { name: "Flights" }).evaluate(async (button: HTMLElement) => {
      const frame = () => new Promise(requestAnimationFrame);
      const pressed = performance.now();
      button.click();
      while (!document.querySelector("path.track.whole")) await frame();
      await frame();
      return performance.now() - pressed;
    });
    console.log(`a flight of ${await page.getByLabel("Summary").locator("dd").first().innerText()} opened in ${took.toFixed(0)} ms`);
    await page.close();
    await daemon.kill();
  }
  await browser.close();
} finally {
  await daemon.close();
}
