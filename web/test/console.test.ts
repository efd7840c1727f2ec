// No test may depend on the machine's speed: each waits for a state that lasts, and never for one that passes.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { until } from "./daemon.js";
import { serveModel } from "./model.js";
import { button, daemon, flashes, page, region, says, scene, shows, tablet } from "./scene.js";

const hostile = `<img src=x onerror=alert(1)>`;
const approving = { flags: ["--approval", "operator"] };
const launch = { arm: true, confirm: true };

const ask = async (altitude_m: number) => assert.equal((await daemon.call("takeoff", { altitude_m, ...launch })).rule, "approval.required");
const answer = (word: "Approve" | "Deny") => button(word).click().then(() => region("Approval").waitFor({ state: "detached" }));
const picture = () => page.waitForFunction(() => document.querySelector<HTMLImageElement>(".camera img")?.naturalWidth);
/** The rule that refuses a launch to a place east of home. */
const ruleAgainst = async (east_m: number) => (await daemon.call("start_mission", { items: [{ east_m, north_m: 0, relative_altitude_m: 15 }], ...launch })).rule;

/** A mission file with one waypoint, 22 m to the south. */
async function southAt(height: number) {
  const { position } = await daemon.call("get_telemetry");
  return `latitude,longitude,altitude\n${position.latitude_deg - 0.0002},${position.longitude_deg},${height}\n`;
}

/** Draws a keep-out zone west of home, so large that the fonts and the banners of the moment do not matter. */
async function drawZone(name: string) {
  await button("Fence").click();
  await page.locator(".drawing").waitFor();
  const home = (await page.locator(".home").boundingBox())!;
  for (const [x, y] of [[-300, -120], [-80, -120], [-80, 120], [-300, 120]]) await page.mouse.click(home.x + x!, home.y + y!);
  await page.getByLabel("Name").fill(name);
  await button("Add zone").click();
  await page.locator(".zone-name").getByText(name).waitFor();
}

scene("the link is traded for a session token, and nothing else opens the API", {}, async () => {
  const origin = new URL(daemon.link).origin;
  const [operator, agent] = [daemon.token("operator"), daemon.token("agent")];
  const status = async (secret: string, headers = {}) => (await fetch(`${origin}/api/v1/live`, { headers: { Authorization: `Bearer ${secret}`, ...headers } })).status;
  assert.equal(page.url(), `${origin}/`);
  assert.ok(!daemon.link.includes(operator));
  assert.deepEqual([await status(operator), await status(agent), await status(daemon.link.split("=")[1]!), await status(operator, { Origin: "http://pages.example" })], [200, 401, 401, 403]);
  const session = (await page.evaluate(() => sessionStorage.getItem("mavgate.token")))!;
  assert.notEqual(session, operator);
  assert.equal(await status(session), 200);
  assert.doesNotMatch((await daemon.run("status", "--json")) + (await daemon.run("audit", "show")), /ticket|mavgate1_/);
  assert.match(await daemon.run("console", "--print"), /^http:\S+#ticket=\S+\n$/);

  await page.evaluate(() => sessionStorage.clear());
  await page.goto(`${daemon.link}x`);
  await says("This link has expired");
  assert.equal(await button("Land").count(), 0);
});

scene("nothing is approved before it is shown, a rehearsal is not waited for, and a denial stands", approving, async () => {
  await page.route("**/approvals/*", () => {});
  await ask(13);
  await button("Deny").waitFor();
  await page.evaluate(() => new Promise((fire) => setTimeout(fire, 1000))); // which comes after any timer that the card has set for its button
  assert.ok(await button("Approve").isDisabled());
  await answer("Deny");
  await shows("Timeline", "Denied");
  assert.equal((await daemon.call("takeoff", { altitude_m: 13, ...launch })).rule, "approval.denied");

  await page.route("**/approvals/*", (route) => route.request().url().includes("rehearse=false") && route.continue());
  await ask(14);
  await button("Approve").click({ trial: true });
  assert.ok(await page.getByText("↑ 14.0 m").isVisible());
  await answer("Deny");

  await page.route("**/approvals/*", (route) => route.abort());
  await ask(16);
  await button("Approve").click({ trial: true });
  assert.match(await region("Approval").locator("pre").innerText(), /16/);
});

scene("only the route on the map can be flown", approving, async () => {
  await ask(17);
  await button("Approve").click({ trial: true });
  await page.locator("input[type=file]").setInputFiles({ name: "one.csv", mimeType: "text/csv", buffer: Buffer.from(await southAt(11)) });
  await button("Arm and fly").click({ trial: true });
  assert.deepEqual([await page.locator(".callout").allInnerTexts(), await button("Approve").isDisabled()], [["↑ 11.0 m"], true]);
  await page.getByLabel("at one height").press("Escape");
  await says("↑ 17.0 m");
  await button("Approve").click({ trial: true });
});

scene("a flood of refusals leaves an alert in the timeline", {}, async () => {
  const event = (seq: number, kind: string) => ({ seq, time: new Date().toISOString(), t: 0, kind, title: kind === "alert" ? "battery.low" : `call_${seq}` });
  const flood = Array.from({ length: 700 }, (_, i) => event(1e6 + i, i ? "refused" : "alert"));
  // As the daemon does, it sends the events until the page's cursor has passed them.
  const update = { ...(await daemon.get("/live")), cursor: 2e6 };
  await page.route("**/live?*", (route) => route.fulfill({ json: { ...update, events: route.request().url().includes(`after=${update.cursor}`) ? [] : flood } }));
  await says("call_1000699");
  assert.match(await page.getByLabel("Timeline").innerText(), /Battery low/);
});

scene("one press flies the example, which is then replayed and exported with the fence that it had", {}, async () => {
  await drawZone("pond");
  await button("Close").click();
  await button("Fly the example").click();
  await shows("Task", "Finished");
  await shows("Timeline", /return_to_launch\s*allowed/);
  await until(() => daemon.get("/flights/last"), (flight) => flight.unfinished === false);
  await button("Fence").click();
  await button("Remove pond").click();
  await button("Remove").click();
  await page.locator(".zone-name").getByText("pond").waitFor({ state: "detached" });

  await button("Flights").click();
  await shows("Summary", /Distance\s*(7|8|9)\d m/);
  await button("Show everything").click();
  assert.deepEqual((await page.locator(".zone-name").allInnerTexts()).sort(), ["Fence, 200 m", "pond"]);
  await page.getByRole("slider").press("Home");
  await shows("Time", /Time\s*0:00/);
  await button("64×").click();
  await button("Play").click();
  await shows("Time", /Time\s*(\d+:\d\d)\s*of \1/);
  await region("Timeline").getByRole("listitem").filter({ hasText: /return_to_launch\s*allowed/ }).getByRole("button").click();
  await shows("Height", /Height\s*(9|10)\.\d/);
  const [download] = await Promise.all([page.waitForEvent("download"), button("Report").click()]);
  assert.match(readFileSync(await download.path(), "utf8"), /<polygon.*>pond<.*<polyline.*return_to_launch/s);
});

scene("a mission is drawn clear of the camera and rehearsed, flies once approved, and is listed while under way", approving, async () => {
  const mission = { items: [{ east_m: 0, north_m: -25, relative_altitude_m: 15 }, { east_m: 20, north_m: -25, relative_altitude_m: 15 }], ...launch };
  await button("Show the camera").click();
  await button("Larger picture").click();
  await picture();
  assert.equal((await daemon.call("start_mission", mission)).rule, "approval.required");
  await shows("Rehearsal", /Distance\s*4\d m/);
  await button("Approve").click({ trial: true });
  assert.deepEqual(await page.locator(".waypoint.proposed").allInnerTexts(), ["1", "2"]);
  const [camera, last] = [(await region("Camera").boundingBox())!, (await page.locator(".waypoint.proposed").last().boundingBox())!];
  assert.ok(last.x + last.width < camera.x || last.y + last.height < camera.y);
  await button("Hide the camera").click();
  await answer("Approve");
  await daemon.fly("start_mission", mission);
  await shows("Speed", /home 3[123] m/);

  await button("Flights").click();
  await shows("Summary", "under way");
  await button("Land").click();
  await region("Summary").getByRole("alert").waitFor({ state: "detached" });
  await shows("Height", /Height\s*0\.\d/);
});

scene("the camera's finds and the track are on the map, and hold works from a panel while updates hang", {}, async () => {
  await daemon.fly("takeoff", { altitude_m: 8, ...launch });
  await shows("Mode", "in the air");
  await button("Show the camera").click();
  await picture();
  await button("Hide the camera").click();
  await daemon.call("detect_objects");
  await page.locator(".object-name").getByText("car-1").waitFor();
  await page.locator("path.person").waitFor();

  await until(() => daemon.get("/live"), (update) => update.track.points.length > 0);
  await daemon.fly("goto_offset", { east_m: 0, north_m: -20, relative_altitude_m: 8 });
  await until(() => page.locator("path.track").boundingBox(), (box) => box && box.height > 80);

  await button("Fence").click();
  await page.route("**/live?*", () => {});
  await says("No contact with the daemon");
  await flashes("hold has begun", () => page.getByLabel("Name").press("Alt+Shift+H"));
  assert.equal((await daemon.call("move", { up_m: 2 })).rule, "owner.operator");
  await page.unrouteAll();
  await button("Release").click();
  await shows("Control", "Agents");
  assert.equal((await daemon.call("move", { up_m: 2 })).move_started, true);
});

scene("a drawn zone binds agents, its name stays text, and it outlasts a daemon whose loss is said plainly", {}, async () => {
  await drawZone(hostile);
  assert.equal(await ruleAgainst(-28), "geofence.keep_out");
  await region("Timeline").getByRole("listitem").filter({ hasText: "geofence.keep_out" }).getByText(hostile).waitFor();

  await daemon.kill();
  await says("No contact with the daemon");
  await shows("Height", /\d+ (s|min) old/);
  await button("Land").click();
  await says("Land may NOT have been sent");
  await daemon.start();
  await says("The daemon has been restarted");
  await says("mavgate console");
  await page.goto(daemon.link);
  await page.locator(".zone-name").getByText(hostile).waitFor();
});

scene("an envelope is drawn from the keyboard", approving, async () => {
  await button("Envelope").press("Enter");
  await page.getByLabel("Ceiling, m").fill("20");
  await button("Circle").press("Enter");
  const map = page.getByRole("application");
  for (const key of ["Enter", "-", "Shift+ArrowRight", "Shift+ArrowRight", "Enter"]) {
    await map.press(key);
    await page.locator(".leaflet-pan-anim").waitFor({ state: "detached" });
  }
  await button("Approve envelope").press("Enter");
  await shows("Height", "ceiling 20 m");
  assert.deepEqual([await ruleAgainst(150), await ruleAgainst(-10)], ["geofence.polygon", undefined]);
});

scene("a dropped file shows its problems, and is flown once they are mended", {}, async () => {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text!], name!));
      return transfer;
    },
    [`${hostile}.csv`, await southAt(80)],
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await shows("Mission file", /onerror.*ceiling/s);
  assert.ok(await button("Arm and fly").isDisabled());
  await page.getByLabel("at one height").fill("12");
  await page.keyboard.press("Enter");
  await button("Arm and fly").click();
  await shows("Height", /Height\s*(11\.[89]|12\.[012])/);
});

const model = ["--model", "compatible/scripted", "--base-url", await serveModel(hostile, "takeoff", { altitude_m: 500, ...launch })];

scene("on a tablet, a task takes the chosen vehicle of a fleet, and a stop that one or all", { flags: ["--vehicles", "3", "--lease", "1h", ...model], device: tablet }, async () => {
  const row = (id: string) => page.getByRole("navigation", { name: "Fleet" }).getByRole("button", { name: id });
  await row("drone2").tap();
  await button("Hold drone2").waitFor();
  await page.getByLabel("What to do").fill(hostile);
  await button("Fly").tap();
  await shows("Task", "Finished");
  await page.locator(".steps .words").getByText(hostile).waitFor();
  await shows("Timeline", /Task ended\s*\(console\) → drone2.*takeoff\s*refused\s*\(console\) → drone2/s);

  await Promise.all(["drone1", "drone2"].map((vehicle) => daemon.fly("takeoff", { vehicle, altitude_m: 5, ...launch })));
  await shows("Control", "local");
  await until(() => page.locator("path.reserved").count(), (n) => n === 3);
  await button("Hold drone2").tap();
  await row("drone2").getByText("Stopped · flying").waitFor();
  await row("drone1").getByText(/^Flying/).waitFor();
  await button("Land all").tap();
  for (const id of ["drone1", "drone2", "drone3"]) await row(id).getByText("Stopped · disarmed").waitFor();
  await button("Release all 3").tap();
  for (const id of ["drone1", "drone2", "drone3"]) await row(id).getByText(/^Disarmed/).waitFor();
});
