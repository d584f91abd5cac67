// The page of a check.

import assert from "node:assert/strict";

import type { Visitor } from "./visitor.ts";

export async function aKeyboardReachesTheCommandThatRepeatsACheck(visitor: Visitor): Promise<void> {
  await visitor.open("check.html");
  assert.match((await visitor.tabsToACommand()) ?? "", /^coldconnect check --tools \S+$/);
}

export async function aToolLeadsToItsFindingsAndAFilterLeavesWhatItCounts(visitor: Visitor): Promise<void> {
  await visitor.open("check.html");
  const [code = ""] = await visitor.shown("td .finding a");
  await visitor.page.click("td .finding a");
  await visitor.page.waitForSelector("article.finding:target");
  assert.ok((await visitor.shown(":target h3"))[0]?.includes(code));

  const filters = (await visitor.shown(".filters label")).slice(1).map((it) => it.split(" "));
  assert.ok(filters.length > 1);
  for (const [name = "", count] of filters) {
    await visitor.page.click(`label:has(#show-${name})`);
    assert.equal((await visitor.shown("article.finding")).length, Number(count), name);
  }
}

export async function eachTaskHasItsResult(visitor: Visitor): Promise<void> {
  const { tasks } = visitor.json("check-tasks.json") as { tasks: { name: string; result: string }[] };
  assert.ok(new Set(tasks.map((it) => it.result)).size > 1);
  await visitor.open("check-tasks.html", "", 390);
  assert.deepEqual(await visitor.shown(".task h3 :is(.badge, code)"), tasks.flatMap((it) => [it.result, it.name]));
}
