import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { Browser, BrowserContextOptions, ConsoleMessage, Page, Request } from "playwright-core";
import { openBrowser, skip } from "./browser.js";
import { Daemon, patienceMs } from "./daemon.js";

// Neither takes its language or its time zone from the machine.
const desktop: BrowserContextOptions = { viewport: { width: 1280, height: 800 }, locale: "en-GB", timezoneId: "UTC" };
export const tablet: BrowserContextOptions = { viewport: { width: 820, height: 1180 }, hasTouch: true, colorScheme: "dark", locale: "de-DE", timezoneId: "Asia/Kathmandu" };

let browser: Promise<Browser> | undefined;
after(async () => (await browser)?.close());
/** A device's tab serves until a test fails, since a new one costs a second. */
const tabs = new Map<BrowserContextOptions, Page>();

/** Those of the test that is running. */
export let page: Page;
export let daemon: Daemon;

export const button = (name: string) => page.getByRole("button", { name, exact: true });
export const region = (name: string) => page.getByRole("region", { name, exact: true });
export const shows = (label: string, text: string | RegExp) => page.getByLabel(label, { exact: true }).filter({ hasText: text }).first().waitFor();
export const says = (text: string | RegExp) => page.getByText(text).first().waitFor();

/** Like `says`, for words that an action shows for a few seconds only, which a busy machine could miss. */
export async function flashes(text: string, action: () => Promise<void>) {
  const watch = await page.evaluateHandle((text) => {
    const watch = { seen: false };
    new MutationObserver(() => (watch.seen ||= document.body.textContent.includes(text))).observe(document.body, { subtree: true, childList: true, characterData: true });
    return watch;
  }, text);
  await action();
  await page.waitForFunction((watch) => watch.seen, watch);
}

/** A test with a simulator of its own, ready to launch, and its console. It also fails for an error, a foreign request or injected markup in the page. */
export function scene(name: string, { flags = [], device = desktop }: { flags?: string[]; device?: BrowserContextOptions }, script: () => Promise<void>) {
  test(name, { skip }, async (t) => {
    page = tabs.get(device) ?? (await (await (browser ??= openBrowser())).newPage(device));
    tabs.set(device, page);
    page.setDefaultTimeout(patienceMs);
    daemon = new Daemon(["--sim", "--speed", "15", "--battery", "4h", "--silence", "0", ...flags]);
    const faults: string[] = [];
    const onError = (error: Error) => faults.push(error.stack ?? error.message);
    const onConsole = (message: ConsoleMessage) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text());
    const onRequest = (r: Request) => /^http/.test(r.url()) && new URL(r.url()).host !== new URL(daemon.link).host && faults.push(`a request to ${r.url()}`);
    try {
      await daemon.start();
      await page.on("pageerror", onError).on("console", onConsole).on("request", onRequest).goto(daemon.link);
      await page.getByLabel("Hide the camera").click(); // its frames are costly
      await daemon.ready();
      await page.locator(".home").waitFor();
      await script();
      assert.equal(await page.locator('img[src="x"]').count(), 0);
      assert.deepEqual(faults, []);
      await page.off("pageerror", onError).off("console", onConsole).off("request", onRequest).unrouteAll({ behavior: "ignoreErrors" });
      await page.goto("about:blank");
    } catch (error) {
      t.diagnostic(`The page:\n${await page.innerText("body", { timeout: 5000 }).catch(String)}\nThe daemon:\n${daemon.log.slice(-4000)}`);
      tabs.delete(device);
      await page.close();
      throw error;
    } finally {
      await daemon.close();
    }
  });
}
