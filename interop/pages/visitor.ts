// A person at one of the pages: what they do, and what they can see.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import type { Page } from "puppeteer-core";
import { extractText } from "unpdf";

export class Visitor {
  readonly page: Page;
  readonly folder: string;

  constructor(page: Page, folder: string) {
    this.page = page;
    this.folder = folder;
  }

  everyPage(): string[] {
    return readdirSync(this.folder).filter((it) => it.endsWith(".html"));
  }

  /** What the command that made a page wrote beside it. */
  json(name: string): unknown {
    return JSON.parse(readFileSync(join(this.folder, name), "utf8"));
  }

  async open(name: string, fragment = "", width = 1280): Promise<void> {
    await this.page.setViewport({ width, height: 700 });
    // A change of the fragment alone would keep the state of the filters.
    await this.page.goto("about:blank");
    await this.page.goto(pathToFileURL(join(this.folder, name)).href + fragment);
  }

  /** The text of each such element that is shown. */
  shown(selector: string): Promise<string[]> {
    return this.page.$$eval(selector, (all) =>
      all.filter((it) => it.checkVisibility()).map((it) => (it as HTMLElement).innerText.trim()),
    );
  }

  /** Whether the element is in the window, with nothing over its middle. */
  sees(selector: string): Promise<boolean> {
    return this.page.$eval(selector, (it) => {
      const { x, y, width, height } = it.getBoundingClientRect();
      return it.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    });
  }

  /** Opens each such folded section. */
  async unfold(selector: string): Promise<void> {
    await this.page.$$eval(selector, (all) => {
      for (const it of all) it.setAttribute("open", "");
    });
  }

  /** The text on paper. The PDF is kept beside the page. */
  async printed(name: string): Promise<string> {
    const browser = (await this.page.browser().version()).replace(/\W.*/, "");
    const pdf = await this.page.pdf({ format: "A4", path: join(this.folder, `${name}.${browser}.pdf`) });
    return (await extractText(new Uint8Array(pdf), { mergePages: true })).text;
  }

  style(selector: string, property: string): Promise<string> {
    return this.page.$eval(selector, (it, name) => getComputedStyle(it).getPropertyValue(name), property);
  }

  /** Presses Tab until a command has the focus, selects all, and gives what a copy would hold. */
  async tabsToACommand(): Promise<string | undefined> {
    for (let presses = 0; presses < 20; presses++) {
      await this.page.keyboard.press("Tab");
      if (await this.page.$(".command:focus")) {
        await this.page.keyboard.down("Control");
        await this.page.keyboard.press("a");
        await this.page.keyboard.up("Control");
        return this.page.$eval("textarea:focus", (it) => it.value.slice(it.selectionStart, it.selectionEnd));
      }
    }
    return undefined;
  }
}
