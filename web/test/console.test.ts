import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import type { Browser, Page } from "playwright-core";
import { Daemon, openBrowser, skip } from "./daemon.js";
import { serveModel } from "./model.js";

const hostile = `<img src=x onerror=alert(1)>`;

let browser: Browser;
let page: Page;
let daemon: Daemon;
const faults: string[] = [];

const button = (name: string) => page.getByRole("button", { name, exact: true });
const region = (name: string) => page.getByRole("region", { name, exact: true });
const shows = (label: string, text: string | RegExp) => page.getByLabel(label, { exact: true }).filter({ hasText: text }).first().waitFor();
const says = (text: string | RegExp) => page.getByText(text).first().waitFor();

async function open(flags: string[], viewport: { width: number; height: number }, hasTouch = false) {
  daemon = await new Daemon(["--sim", "--speed", "15", "--battery", "4h", ...flags]).start();
  page = await (await browser.newContext({ viewport, hasTouch })).newPage();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  page.on("request", (r) => /^http/.test(r.url()) && new URL(r.url()).host !== new URL(daemon.link).host && faults.push(`a request to ${r.url()}`));
  await page.goto(daemon.link);
  await page.locator(".craft").first().waitFor();
  await button("Hide the camera").click(); // its frames are costly
}

async function close() {
  await page?.context().close();
  await daemon.close();
}

before(async () => void (skip || (browser = await openBrowser())));
after(() => browser?.close());
afterEach(async () => {
  assert.deepEqual(faults.splice(0), []);
  assert.equal(await page.locator('img[src="x"]').count(), 0);
});

// Each test goes on from where the one before it left the aircraft.
describe("one vehicle, on a desktop", { skip }, () => {
  before(() => open(["--approval", "operator"], { width: 1280, height: 800 }));
  after(close);
  const mission = { items: [{ east_m: 0, north_m: -25, relative_altitude_m: 15 }, { east_m: 20, north_m: -25, relative_altitude_m: 15 }], arm: true, confirm: true };

  test("the link is traded for a session token, and nothing else opens the API", async () => {
    const origin = new URL(daemon.link).origin;
    const token = (of: string) => readFileSync(join(daemon.home, "state", `${of}.token`), "utf8").trim();
    const status = async (secret: string, headers = {}) => (await fetch(`${origin}/api/v1/live`, { headers: { Authorization: `Bearer ${secret}`, ...headers } })).status;
    assert.equal(page.url(), `${origin}/`);
    assert.ok(!daemon.link.includes(token("operator")));
    assert.deepEqual([await status(token("operator")), await status(token("agent")), await status(daemon.link.split("=")[1]!), await status(token("operator"), { Origin: "http://pages.example" })], [200, 401, 401, 403]);
    const session = (await page.evaluate(() => sessionStorage.getItem("mavgate.token")))!;
    assert.notEqual(session, token("operator"));
    assert.equal(await status(session), 200);
    assert.doesNotMatch((await daemon.run("status", "--json")) + (await daemon.run("audit", "show")), /ticket|mavgate1_/);
    assert.match(await daemon.run("console", "--print"), /^http:\S+#ticket=\S+\n$/);
  });

  test("a denied launch stays on the ground", async () => {
    const takeoff = { altitude_m: 12, arm: true, confirm: true };
    assert.equal((await daemon.call("takeoff", takeoff)).rule, "approval.required");
    await says("↑ 12.0 m");
    await button("Deny").click();
    await shows("Timeline", "Denied");
    assert.equal((await daemon.call("takeoff", takeoff)).rule, "approval.denied");
  });

  test("nothing is approved before it is shown, and a rehearsal is not waited for", async () => {
    const ask = async (altitude_m: number) => assert.equal((await daemon.call("takeoff", { altitude_m, arm: true, confirm: true })).rule, "approval.required");
    const deny = () => button("Deny").click().then(() => region("Approval").waitFor({ state: "detached" }));
    await page.route("**/approvals/*", () => {});
    await ask(13);
    await shows("Approval", /4:5[0-7] left/);
    assert.ok(await button("Approve").isDisabled());
    await deny();

    await page.route("**/approvals/*", (route) => void (route.request().url().includes("rehearse=false") && route.continue()));
    await ask(14);
    await button("Approve").click({ trial: true });
    assert.ok(await page.getByText("↑ 14.0 m").isVisible());
    await deny();

    await page.route("**/approvals/*", (route) => route.abort());
    await ask(16);
    await button("Approve").click({ trial: true });
    assert.match(await region("Approval").locator("pre").innerText(), /16/);
    await deny();
    await page.unrouteAll();
  });

  test("only the route on the map can be flown", async () => {
    const { position } = await daemon.call("get_telemetry");
    await daemon.call("takeoff", { altitude_m: 17, arm: true, confirm: true });
    await button("Approve").click({ trial: true });
    await page.locator("input[type=file]").setInputFiles({ name: "one.csv", mimeType: "text/csv", buffer: Buffer.from(`latitude,longitude,altitude\n${position.latitude_deg - 0.0002},${position.longitude_deg},11\n`) });
    await button("Arm and fly").click({ trial: true });
    await page.getByText("↑ 17.0 m").waitFor({ state: "detached" });
    await page.locator(".waypoint.proposed").first().waitFor();
    assert.ok(await button("Approve").isDisabled());
    await page.getByLabel("at one height").press("Escape");
    await says("↑ 17.0 m");
    await button("Approve").click({ trial: true });
    await button("Deny").click();
  });

  test("a flood of refusals leaves an alert in the timeline", async () => {
    const event = (seq: number, kind: string) => ({ seq, time: new Date().toISOString(), t: 0, kind, title: kind === "alert" ? "battery.low" : `call_${seq}` });
    const flood = Array.from({ length: 700 }, (_, i) => event(1e6 + i, i ? "refused" : "alert"));
    await page.route("**/live?*", async (route) => route.fulfill({ json: { ...(await (await route.fetch()).json()), events: flood } }), { times: 1 });
    await shows("Timeline", "call_1000699");
    assert.match(await region("Timeline").innerText(), /Battery low/);
  });

  test("one press flies the example, and the page follows it", async () => {
    await button("Fly the example").click();
    await button("Approve").click();
    await shows("Mode", "in the air");
    await shows("Task", "Finished");
    await shows("Mode", "disarmed");
    assert.ok((await page.locator("path.track").boundingBox())!.width > 80);
    await shows("Timeline", /return_to_launch\s*allowed/);
  });

  test("the flight is replayed and exported", async () => {
    await button("Flights").click();
    await shows("Summary", /Distance\s*(7|8|9)\d m/);
    await page.getByRole("slider").press("Home");
    await shows("Time", /Time\s*0:00/);
    await button("64×").click();
    await button("Play").click();
    await shows("Time", /Time\s*(\d+:\d\d)\s*of \1/);
    await region("Timeline").getByRole("listitem").filter({ hasText: /return_to_launch\s*allowed/ }).getByRole("button").click();
    await shows("Height", /Height\s*(9|10)\.\d/);
    const [download] = await Promise.all([page.waitForEvent("download"), button("Report").click()]);
    assert.match(readFileSync(await download.path(), "utf8"), /<polyline.*return_to_launch/s);
    await button("Live").click();
  });

  test("a mission is drawn and rehearsed, and flies once approved", async () => {
    assert.equal((await daemon.call("start_mission", mission)).rule, "approval.required");
    await shows("Rehearsal", /Distance\s*4\d m/);
    assert.deepEqual(await page.locator(".waypoint.proposed").allInnerTexts(), ["1", "2"]);
    await button("Approve").click();
    await region("Approval").waitFor({ state: "detached" });
    assert.equal((await daemon.call("start_mission", mission)).mission_started, true);
    assert.equal((await daemon.call("wait")).status, "done");
  });

  test("the camera's picture is shown, and what it finds is on the map", async () => {
    await button("Show the camera").click();
    await page.waitForFunction(() => document.querySelector<HTMLImageElement>(".camera img")?.naturalWidth);
    await daemon.call("goto_offset", { east_m: 0, north_m: 0, relative_altitude_m: 8 });
    await daemon.call("wait");
    await daemon.call("set_yaw", { heading_deg: 0 });
    await daemon.call("wait");
    await daemon.call("detect_objects");
    await page.locator(".object-name").getByText("car-1").waitFor();
    await page.locator("path.person").waitFor();
    await button("Hide the camera").click();
  });

  test("a drawn zone binds agents, and its name stays text", async () => {
    await button("Fence").click();
    const home = (await page.locator(".home").boundingBox())!;
    for (const [x, y] of [[-250, -60], [-80, -60], [-80, 80], [-250, 80]]) await page.mouse.click(home.x + x!, home.y + y!);
    await page.getByLabel("Name").fill(hostile);
    await button("Add zone").click();
    await page.locator(".zone-name").getByText(hostile).waitFor();
    const refusal = await daemon.call("goto_offset", { east_m: -28, north_m: 0, relative_altitude_m: 15 });
    assert.equal(refusal.rule, "geofence.keep_out");
    await region("Timeline").getByRole("listitem").filter({ hasText: "geofence.keep_out" }).getByText(hostile).waitFor();
  });

  test("hold works from an open panel while updates hang, and locks agents out until the release", async () => {
    await page.route("**/live?*", () => {});
    await says("No contact with the daemon");
    await page.getByLabel("Name").press("Alt+Shift+H");
    await says("hold has begun");
    assert.equal((await daemon.call("move", { up_m: 2 })).rule, "owner.operator");
    await page.unrouteAll();
    await button("Release").click();
    await shows("Control", "Agents");
    assert.equal((await daemon.call("move", { up_m: 2 })).move_started, true);
    await page.getByLabel("Name").press("Escape");
  });

  test("an envelope is drawn from the keyboard", async () => {
    await button("Envelope").press("Enter");
    await page.getByLabel("Ceiling, m").fill("20");
    await button("Circle").press("Enter");
    const map = page.getByRole("application");
    for (const key of ["Enter", "-"]) await map.press(key);
    for (let i = 0; i < 2; i++) {
      await map.press("Shift+ArrowRight");
      await page.locator(".leaflet-pan-anim").waitFor({ state: "detached" });
    }
    await map.press("Enter");
    await button("Approve envelope").press("Enter");
    await shows("Height", "ceiling 20 m");
    assert.equal((await daemon.call("goto_offset", { east_m: 150, north_m: 0, relative_altitude_m: 15 })).rule, "geofence.polygon");
  });

  test("a dropped file shows its problems, and is flown once they are mended", async () => {
    const { position } = await daemon.call("get_telemetry");
    const dataTransfer = await page.evaluateHandle(
      ([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text!], name!));
        return transfer;
      },
      [`${hostile}.csv`, `latitude,longitude,altitude\n${position.latitude_deg - 0.0002},${position.longitude_deg},80\n`],
    );
    await page.dispatchEvent("body", "drop", { dataTransfer });
    await shows("Mission file", /onerror.*ceiling/s);
    assert.ok(await button("Fly it").isDisabled());
    await page.getByLabel("at one height").fill("12");
    await page.keyboard.press("Enter");
    await button("Fly it").click();
    await shows("Height", /Height\s*(11\.[89]|12\.[012])/);
  });

  test("a lost daemon is said plainly, and after a restart a new link brings the page and the fence back", async () => {
    await daemon.kill();
    await says("No contact with the daemon");
    await shows("Height", /\d+ s old/);
    await button("Land").click();
    await says("Land may NOT have been sent");
    await daemon.start();
    await says("The daemon has been restarted");
    await says("mavgate console");
    await page.goto(daemon.link);
    await shows("Mode", "disarmed");
    await page.locator("path.keep-out:not(.person)").waitFor({ state: "attached" });
    assert.equal(await page.locator("path.keep-out:not(.person)").count(), 1);
  });
});

describe("a fleet with a model, on a tablet", { skip }, () => {
  before(async () => open(["--vehicles", "3", "--model", "compatible/scripted", "--base-url", await serveModel(hostile, "takeoff", { altitude_m: 500, arm: true, confirm: true })], { width: 820, height: 1180 }, true));
  after(close);
  const row = (id: string) => page.getByRole("navigation", { name: "Fleet" }).getByRole("button", { name: id });

  test("a task runs on the chosen vehicle, and the model's words stay text", async () => {
    await row("drone2").tap();
    await page.getByLabel("What to do").fill(hostile);
    await button("Fly").tap();
    await shows("Task", "Finished");
    await page.locator(".steps .words").getByText(hostile).waitFor();
    await shows("Timeline", /takeoff\s*refused\s*\(console\) → drone2/);
  });

  test("a stop takes the chosen vehicle, or all", async () => {
    for (const vehicle of ["drone1", "drone2"]) assert.equal((await daemon.call("takeoff", { vehicle, altitude_m: 10, arm: true, confirm: true })).takeoff_started, true);
    await shows("Control", "local");
    assert.equal(await page.locator("path.reserved").count(), 3);
    await button("Hold drone2").tap();
    await row("drone2").getByText("Stopped by you").waitFor();
    await row("drone1").getByText("Flying").waitFor();
    await button("Land all").tap();
    await row("drone1").getByText("Stopped by you").waitFor();
    await button("Release all 3").tap();
    for (const id of ["drone1", "drone2", "drone3"]) await row(id).getByText("Disarmed").waitFor();
  });

  test("a tab with a bad link is told how to get in", async () => {
    await page.evaluate(() => sessionStorage.clear());
    await page.goto(`${daemon.link}x`);
    await says("This link has expired");
    assert.equal(await button("Land all").count(), 0);
  });
});
