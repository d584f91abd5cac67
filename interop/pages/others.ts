// The charts, and what holds for every page.

import assert from "node:assert/strict";

import type { Visitor } from "./visitor.ts";

export async function everyBarIsDrawnToTheAxisOfItsChart(visitor: Visitor): Promise<void> {
  assert.ok((await measuredBars(visitor, "survey.html")).includes("8 to 12"));
  assert.ok((await measuredBars(visitor, "summary.html")).includes("30"));
}

/** Holds each bar to its label, and gives the labels. */
async function measuredBars(visitor: Visitor, name: string): Promise<string[]> {
  await visitor.open(name);
  const bars = await visitor.page.$$eval(".chart .bar", (all) =>
    all.map((bar) => {
      const axis = bar.closest(".chart")?.querySelector(".axis");
      const { left, width } = axis?.getBoundingClientRect() ?? new DOMRect();
      const scale = parseFloat(axis?.lastElementChild?.textContent.replaceAll(",", "") ?? "");
      const end = (part: Element) => ((part.getBoundingClientRect().right - left) / width) * scale;
      return { label: bar.textContent.trim(), ends: [...bar.querySelectorAll("i")].map(end), pixel: scale / width };
    }),
  );
  for (const { label, ends, pixel } of bars) {
    const numbers = label.replaceAll(",", "").match(/[\d.]+/g) ?? [];
    numbers.forEach((number, place) => {
      assert.ok(Math.abs(Number(number) - (ends[place] ?? NaN)) <= 3 * pixel, `${label} ends at ${ends.join()}`);
    });
  }
  return bars.map((it) => it.label);
}

export async function onlyACheckedFigureIsGreen(visitor: Visitor): Promise<void> {
  const { figures } = visitor.json("survey.json") as { figures: { id: string; planted: number | null }[] };
  await visitor.open("survey.html");
  const green = await visitor.style(".good", "color");
  assert.ok(figures.some((it) => it.planted === null));
  for (const { id, planted } of figures) {
    const [verdict] = await visitor.shown(`#figure-${id} small`);
    const isGreen = (await visitor.style(`#figure-${id} .reported`, "background-color")) === green;
    const expected = planted === null ? ["shown, not checked", false] : ["matches the published figure", true];
    assert.deepEqual([verdict, isGreen], expected, id);
  }
}

export async function aSurveysFigureLeadsToItsEndpoints(visitor: Visitor): Promise<void> {
  const { figures } = visitor.json("survey.json") as {
    figures: { id: string; reported: number | null; counts_tools: boolean }[];
  };
  await visitor.open("survey.html");
  assert.deepEqual(await visitor.shown(".members code"), []);
  await visitor.unfold("details");
  for (const { id, reported } of figures.filter((it) => !it.counts_tools)) {
    assert.equal(new Set(await visitor.shown(`#figure-${id} .members code`)).size, reported ?? 0, id);
  }

  await visitor.open("survey-wrong.html");
  await visitor.page.click(".chart .wrong summary");
  const [wrong] = await visitor.shown(".members a");
  await visitor.page.click("[open] .members a");
  await visitor.page.waitForSelector(":target");
  assert.deepEqual(await visitor.shown(":target strong"), [wrong]);
}

export async function aSummaryExplainsItsCodes(visitor: Visitor): Promise<void> {
  await visitor.open("summary.html");
  const codes = await visitor.shown('[id^="findings/"] summary');
  const meanings = await visitor.shown('[id^="findings/"] summary small');
  assert.ok(codes.length > 0);
  assert.equal(new Set(meanings).size, codes.length);
}

export async function everyLinkLeadsToOneElement(visitor: Visitor): Promise<void> {
  for (const name of visitor.everyPage()) {
    await visitor.open(name);
    const ids = await visitor.page.$$eval("[id]", (all) => all.map((it) => it.id));
    const targets = await visitor.page.$$eval("a", (all) => all.map((it) => decodeURIComponent(it.hash.slice(1))));
    assert.equal(new Set(ids).size, ids.length, name);
    assert.deepEqual(targets.filter((it) => !ids.includes(it)), [], name);
  }
}
