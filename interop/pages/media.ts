// Every page, on a phone, in a small window and on paper.

import assert from "node:assert/strict";

import type { Visitor } from "./visitor.ts";

/** Runs in the page: what sticks out of the window, is cut off, or is broken in the middle of a word. */
function misfits(): string[] {
  const found: string[] = [];
  const { clientWidth, scrollWidth } = document.documentElement;
  if (scrollWidth > clientWidth) found.push(`the page is ${String(scrollWidth)} px wide`);
  for (const box of document.querySelectorAll("textarea")) {
    if (box.scrollHeight > box.clientHeight + 1) found.push(`cut off: ${box.value}`);
  }
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    if (!text.parentElement?.checkVisibility() || text.parentElement.closest("textarea, select")) continue;
    // A longer run without a space, such as a URL, may have to break anywhere.
    for (const run of text.textContent?.matchAll(/(?<!\S)\S{2,24}(?!\S)/g) ?? []) {
      for (const word of run[0].matchAll(/\p{L}{2,}/gu)) {
        range.setStart(text, run.index + word.index);
        range.setEnd(text, run.index + word.index + word[0].length);
        const parts = [...range.getClientRects()].filter((it) => it.width > 0);
        if (new Set(parts.map((it) => it.top)).size > 1) found.push(`broken: ${run[0]}`);
        if (parts.some((it) => it.right > clientWidth)) found.push(`out of the window: ${run[0]}`);
      }
    }
  }
  return [...new Set(found)];
}

export async function everyPageFitsItsWindow(visitor: Visitor): Promise<void> {
  const found: string[] = [];
  for (const name of visitor.everyPage()) {
    await visitor.open(name);
    await visitor.unfold("details");
    await (await visitor.page.$("label.all"))?.click();
    for (const width of [1280, 800, 390]) {
      await visitor.page.setViewport({ width, height: 700 });
      found.push(...(await visitor.page.evaluate(misfits)).map((it) => `${name} at ${String(width)}: ${it}`));
    }
  }
  assert.deepEqual(found, []);
}

export async function paperLosesNoNameAndNoCommand(visitor: Visitor): Promise<void> {
  const squeezed = (text: string) => text.normalize("NFKC").replaceAll(/\s/g, "");
  const lost: string[] = [];
  // One of each kind, as printing is slow.
  const kinds = ["agent", "comparison", "survey-wrong", "summary", "check-live", "check-tasks"];
  for (const name of kinds.map((it) => `${it}.html`)) {
    await visitor.open(name);
    await visitor.unfold(".chart:first-of-type details");
    const paper = squeezed(await visitor.printed(name));
    await visitor.unfold("details:not(.chart *)");
    const texts = await visitor.page.$$eval("h1, h2, code, textarea", (all) =>
      all.filter((it) => it.checkVisibility()).map((it) => it.textContent),
    );
    assert.ok(name !== "summary.html" || texts.length > 50);
    lost.push(...texts.filter((it) => !paper.includes(squeezed(it))).map((it) => `${name}: ${it}`));
  }
  assert.deepEqual(lost, []);
}
