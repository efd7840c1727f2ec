import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type CallOptions, type Connection, clients } from "./clients.js";
import { Sandbox } from "./mavgate.js";

interface Point {
  latitude_deg: number;
  longitude_deg: number;
  relative_altitude_m: number;
}

interface Telemetry {
  position: Point;
  flight_mode: string;
  armed: boolean;
  in_air: boolean;
}

type Fields = Record<string, unknown>;

const home = { latitude: -35.36, longitude: 149.16, height: 584 };
const metresPerDegree = 111_100;
const metresPerDegreeEast = metresPerDegree * Math.cos((home.latitude * Math.PI) / 180);

function fromHome(east: number, north: number, up: number): Point {
  return {
    latitude_deg: home.latitude + north / metresPerDegree,
    longitude_deg: home.longitude + east / metresPerDegreeEast,
    relative_altitude_m: up,
  };
}

/** Flies through one connection, checking the form of every result on the way. */
class Pilot {
  constructor(private readonly connection: Connection) {}

  async call<T = Fields>(name: string, args: Fields = {}, options?: CallOptions, fails = false): Promise<T> {
    const result = await this.connection.callTool(name, args, options);
    const text = result.content[0]?.text ?? "";
    assert.equal(result.isError ?? false, fails, `${name}: ${text}`);
    assert.deepEqual(JSON.parse(text), result.structuredContent);
    return result.structuredContent as T;
  }

  refused(name: string, args: Fields): Promise<{ error: string; rule: string; remedy: string }> {
    return this.call(name, args, undefined, true);
  }

  /** Gives an order and waits until it is done. */
  async fly(name: string, args: Fields, started: string): Promise<void> {
    assert.equal((await this.call(name, args))[started], true);
    let outcome: Fields;
    do outcome = await this.call("wait");
    while (outcome.status === "running");
    assert.equal(outcome.status, "done", JSON.stringify(outcome));
  }

  async expectAt(want: Point): Promise<Telemetry> {
    const telemetry = await this.call<Telemetry>("get_telemetry");
    const got = telemetry.position;
    const miss = Math.hypot(
      (got.latitude_deg - want.latitude_deg) * metresPerDegree,
      (got.longitude_deg - want.longitude_deg) * metresPerDegreeEast,
      got.relative_altitude_m - want.relative_altitude_m,
    );
    assert.ok(miss < 2, `${JSON.stringify(got)} is ${miss} m from ${JSON.stringify(want)}`);
    return telemetry;
  }
}

async function checkTools(connection: Connection): Promise<void> {
  const { tools } = await connection.listTools();
  // call_tool may carry a picture, and a result with one has no structured content.
  assert.deepEqual(tools.filter((tool) => (!tool.outputSchema && tool.name !== "call_tool") || !tool.annotations), []);
  const readOnly = (name: string) => tools.find((tool) => tool.name === name)?.annotations?.readOnlyHint;
  assert.deepEqual([readOnly("get_telemetry"), readOnly("takeoff")], [true, false]);
}

/** Cancels a long wait at its second progress report. */
async function checkProgressAndCancellation(pilot: Pilot): Promise<void> {
  const abort = new AbortController();
  const reports: number[] = [];
  const onprogress = ({ progress }: { progress: number }) => {
    if (reports.push(progress) === 2) abort.abort(new Error("seen enough"));
  };
  await assert.rejects(pilot.call("wait", { seconds: 600 }, { signal: abort.signal, onprogress }), /seen enough/);
  const [first = NaN, second = NaN] = reports;
  assert.ok(second > first, `progress went ${reports.join(", ")}`);
}

async function flight(pilot: Pilot): Promise<void> {
  assert.equal((await pilot.call("arm", { confirm: true })).armed, true);
  await pilot.fly("takeoff", { altitude_m: 10, confirm: true }, "takeoff_started");
  assert.equal((await pilot.expectAt(fromHome(0, 0, 10))).in_air, true);

  // The v1 client throws here unless the output schema admits a failure.
  assert.equal((await pilot.refused("goto_location", { ...fromHome(0, 500, 10) })).rule, "geofence.radius");
  assert.match((await pilot.refused("goto_location", { ...fromHome(0, 0, 10), yaw: 3 })).error, /yaw/);
  assert.match(JSON.stringify(await pilot.refused("go_to_location", {})), /goto_location/);

  await pilot.fly("goto_location", { ...fromHome(0, 30, 15) }, "goto_started");
  await checkProgressAndCancellation(pilot);
  await pilot.expectAt(fromHome(0, 30, 15));

  const last = fromHome(25, 0, 12);
  await pilot.fly("fly_mission", { waypoints: [fromHome(25, 30, 20), last] }, "mission_started");
  assert.notEqual((await pilot.expectAt(last)).flight_mode, "MISSION");

  await pilot.fly("return_to_launch", {}, "rtl_started");
  assert.equal((await pilot.expectAt(fromHome(0, 0, 0))).in_air, false);
}

describe("a whole flight", { concurrency: 6 }, () => {
  for (const firmware of ["ardupilot", "px4"]) {
    const flags = [`--sim=${firmware}`, "--speed=20", `--home=${home.latitude},${home.longitude},${home.height}`];
    for (const transport of ["stdio", "http"]) {
      for (const [name, connect] of Object.entries(clients)) {
        test(`${firmware}, ${transport}, ${name}`, { timeout: 120_000 }, async (t) => {
          const sandbox = new Sandbox();
          let connection: Connection | undefined;
          t.after(async () => {
            await connection?.close();
            sandbox.close();
          });
          connection = await connect(transport === "http" ? await sandbox.serve(flags) : sandbox.stdio(flags));
          await checkTools(connection);
          await flight(new Pilot(connection));
        });
      }
    }
  }
});
