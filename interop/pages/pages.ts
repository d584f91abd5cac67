// Runs every trial in each browser. Usage: pages.ts FOLDER BROWSER...

import { basename } from "node:path";
import { test, type TestContext } from "node:test";

import puppeteer, { type LaunchOptions } from "puppeteer-core";

import * as check from "./check.ts";
import * as media from "./media.ts";
import * as others from "./others.ts";
import * as results from "./results.ts";
import { Visitor } from "./visitor.ts";

const PATIENCE_MS = 180_000;
// With no names to look up, neither can call its maker. Chromium cannot set up its own sandbox within ours.
const CHROMIUM: LaunchOptions = { args: ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"] };
const FIREFOX: LaunchOptions = { browser: "firefox", extraPrefsFirefox: { "network.dns.disabled": true } };

const [folder = "", ...browsers] = process.argv.slice(2);

async function tryIn(executablePath: string, context: TestContext): Promise<void> {
  const browser = await puppeteer.launch({
    executablePath,
    timeout: PATIENCE_MS,
    ...(basename(executablePath).startsWith("firefox") ? FIREFOX : CHROMIUM),
  });
  context.after(() => browser.close());
  const visitor = new Visitor(await browser.newPage(), folder);
  visitor.page.setDefaultTimeout(PATIENCE_MS);
  for (const [name, trial] of Object.entries({ ...results, ...check, ...others, ...media })) {
    await context.test(name, () => trial(visitor));
  }
}

await test("pages", { concurrency: true }, async (all) => {
  await Promise.all(browsers.map((it) => all.test(basename(it), (context) => tryIn(it, context))));
});
