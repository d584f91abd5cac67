// The page of a run is held to the JSON of the same run.

import assert from "node:assert/strict";

import type { Visitor } from "./visitor.ts";

interface Scenario {
  id: string;
  status: string;
  failures: { rule: string }[];
  repeat: string;
}

const EVERY_FAMILY = "Every family";
const ANY_RULE = "Any rule";

function scenarios(visitor: Visitor): Scenario[] {
  return (visitor.json("results.json") as { scenarios: Scenario[] }).scenarios;
}

function lastWith(visitor: Visitor, status: string): Scenario {
  return scenarios(visitor).findLast((it) => it.status === status) ?? assert.fail(`no scenario ${status}`);
}

export async function rowsAndCountsFollowEveryFilter(visitor: Visitor): Promise<void> {
  await visitor.open("results.html");
  const statuses = ["all", "failed", "skipped", "passed"];
  let emptyViews = 0;
  for (const family of [EVERY_FAMILY, "auth", "down"]) {
    for (const rule of [ANY_RULE, "budget.tool-calls"]) {
      await visitor.page.select("#family", family);
      await visitor.page.select("#rule", rule);
      const left = (status: string) =>
        scenarios(visitor)
          .filter((it) => status === "all" || it.status === status)
          .filter((it) => family === EVERY_FAMILY || it.id.startsWith(`${family}/`))
          .filter((it) => rule === ANY_RULE || it.failures.some((failure) => failure.rule === rule))
          .map((it) => it.id);
      for (const status of statuses) {
        await visitor.page.click(`label.${status}`);
        const view = `${status}, ${family}, ${rule}`;
        const counts = statuses.map((it) => String(left(it).length));
        assert.deepEqual(await visitor.shown(".matrix tbody th"), left(status), view);
        assert.deepEqual(await visitor.shown(".filters b"), counts, view);
        const isEmpty = left(status).length === 0;
        assert.equal((await visitor.shown(".empty")).length, Number(isEmpty), view);
        emptyViews += Number(isEmpty);
      }
    }
  }
  assert.ok(emptyViews > 0);
}

export async function aLinkShowsAndMarksAScenarioOfAnyStatus(visitor: Visitor): Promise<void> {
  await visitor.open("results.html");
  assert.deepEqual(new Set(await visitor.shown(".matrix .badge")), new Set(["failed"]));

  await visitor.open("results.html", `#${lastWith(visitor, "passed").id}`);
  assert.ok(await visitor.sees(":target th"));
  assert.equal(await visitor.style(":target", "outline-style"), "solid");

  await visitor.open("results.html", `#${lastWith(visitor, "failed").id}`);
  assert.ok(await visitor.sees("details:has(:target) summary code"));
  assert.equal(await visitor.style("details:has(:target)", "outline-style"), "solid");
}

export async function aFilterHidesARowThatWasClicked(visitor: Visitor): Promise<void> {
  for (const [status, other] of [["passed", "failed"], ["failed", "passed"]] as const) {
    const { id } = lastWith(visitor, status);
    await visitor.open("results.html");
    await visitor.page.click("label.all");
    await visitor.page.click(`.matrix th a[href="#${id}"]`);
    await visitor.page.waitForSelector(":target");
    await visitor.page.click(`label.${other}`);
    await visitor.page.click("h1");
    assert.ok(!(await visitor.shown(".matrix th a, summary code")).includes(id), id);
  }
}

export async function theRulesHeadingsStayInViewAndHideNoFocus(visitor: Visitor): Promise<void> {
  await visitor.open("results.html");
  await visitor.page.click("label.all");
  await visitor.page.focus(".matrix tbody tr:last-child th a");
  assert.ok(await visitor.page.$eval(".matrix", (it) => it.getBoundingClientRect().top < 0));
  assert.ok(await visitor.sees(".matrix thead th:last-child"));
  await goesBackInSight(visitor);

  await visitor.open("comparison-alike.html");
  await visitor.page.focus(".scenarios tbody tr:last-child th a");
  await goesBackInSight(visitor);
}

async function goesBackInSight(visitor: Visitor): Promise<void> {
  await visitor.page.keyboard.down("Shift");
  const hidden: number[] = [];
  for (let presses = 1; presses <= 22; presses++) {
    await visitor.page.keyboard.press("Tab");
    if (!(await visitor.sees(":focus"))) hidden.push(presses);
  }
  await visitor.page.keyboard.up("Shift");
  assert.deepEqual(hidden, []);
}

export async function aPhoneShowsTheRulesThatARowBroke(visitor: Visitor): Promise<void> {
  const { id, failures } = lastWith(visitor, "failed");
  await visitor.open("results.html", "", 390);
  const named = await visitor.shown(`.matrix tr:has(a[href="#${id}"]) td code`);
  assert.deepEqual(named, [...new Set(failures.map((it) => it.rule))]);
}

export async function anAgentsRatesAreOnItsPageAndInAComparison(visitor: Visitor): Promise<void> {
  await visitor.open("agent.html");
  await visitor.page.click("label.all");
  assert.deepEqual(await visitor.shown(".matrix td small"), ["3 of 3", "0 of 3"]);
  await visitor.open("comparison.html");
  assert.ok((await visitor.shown(".runs td")).includes("3 of 6 visits, 50% (19% to 81%)"));
  assert.match((await visitor.shown('[id="open/healthy"] td'))[1] ?? "", /^failed, 0 of 3 trials passed/);
}

export async function aComparisonNamesTheProgramsAndTheirSettings(visitor: Visitor): Promise<void> {
  await visitor.open("comparison.html", "", 390);
  const rows = (await visitor.shown(".runs tbody tr")).map((it) => it.replaceAll(/\s+/g, " "));
  assert.ok(rows.includes("probe the reference probe in every run"), rows.join("\n"));
  assert.ok(rows.includes("max-requests 4 2"), rows.join("\n"));
  await visitor.page.$eval(".scenarios tbody tr:last-child", (it) => {
    it.scrollIntoView({ block: "center" });
  });
  assert.ok(await visitor.sees(".scenarios tbody tr:last-child td:last-child"));
}

export async function aKeyboardReachesTheCommandThatRepeatsAFailure(visitor: Visitor): Promise<void> {
  const { id, repeat } = lastWith(visitor, "failed");
  await visitor.open("results.html");
  await visitor.page.focus(`th a[href="#${id}"]`);
  await visitor.page.keyboard.press("Enter");
  await visitor.page.waitForSelector(":target");
  assert.equal(await visitor.tabsToACommand(), repeat);
}

export async function aComparisonSaysThatNothingDiffers(visitor: Visitor): Promise<void> {
  await visitor.open("comparison-alike.html", `#${lastWith(visitor, "passed").id}`);
  assert.deepEqual(await visitor.shown(".empty"), []);
  await visitor.page.click("#only-differences");
  assert.deepEqual(await visitor.shown(".scenarios th code, .empty"), ["The runs differ in no scenario."]);
}
