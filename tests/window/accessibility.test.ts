import { expect, test } from "vitest";
import { accessibilityFaults } from "../support/axe";
import { Desktop } from "../support/desktop";
import { MAIN, OpenClawState } from "../support/openclaw";
import { App, id, KEY } from "../support/webdriver";
import { openWorkspace, pick, row } from "./workspace";

const RICH = `# Plan
- [x] Book, see [the timetable](https://example.org) and \`ferry.txt\`

> Bring a coat.

| Day | Boat |
|---|---|
| Monday | Tern |

\`\`\`ts
// The fare
function fare(age: number) { return age < 12 ? "free" : ${"1 + ".repeat(60)}1; }
\`\`\``;

/** Checks what is on screen once it has loaded. A fault does not end the test, so that all are listed. */
async function check(app: App, name: string, part?: string) {
  await app.gone(".loading");
  await app.screenshot(`accessible ${name}`);
  expect.soft(await accessibilityFaults(app, part), name).toEqual([]);
}

async function checkDialog(app: App, name: string) {
  await app.see("dialog");
  await check(app, name);
  await app.press(KEY.escape);
  await app.gone("dialog");
}

function harbour(source: OpenClawState) {
  source.chat("agent:main:old", { label: "Old trip" }).exchange("Which ferry?", "The early one.");
  source
    .chat(MAIN, { label: "Ferry" })
    .exchange("Book the ferry.", "Booked.")
    .event({
      type: "compaction",
      summary: "A ferry is booked.",
      firstKeptEntryId: "00000002",
      tokensBefore: 900,
    })
    .toolExchange("Check the tides.", ["High water at 12:10"], RICH);
}

test("the chat, its list, search and dialogs have no serious fault", async () => {
  const { app } = await openWorkspace(harbour);
  await app.see(".hljs-keyword");
  await app.click(`${id("tool-call")} button`);
  await app.press(KEY.control, "f");
  await app.type(id("find-input"), "ferry");
  await app.see("[data-highlighted]");
  await check(app, "chat");
  await app.press(KEY.escape);
  await app.type(id("composer"), "/");
  await app.see("main [role=option]");
  await check(app, "commands", ".composer");

  for (const button of ["chat-menu", "compact", "chat-settings", "compaction", "show-request"]) {
    await app.click(id(button));
    await checkDialog(app, button);
  }
  for (const item of ["earlier", "rename", "export"]) {
    await pick(app, id("chat-menu"), item);
    await app.gone("dialog.menu");
    await checkDialog(app, item);
  }
  for (const [name, key] of Object.entries({ palette: "k", shortcuts: "/" })) {
    await app.press(KEY.control, key);
    await checkDialog(app, name);
  }

  await app.click(row("agent:main:old"));
  await pick(app, id("chat-menu"), "destroy");
  await app.see(id("confirm"));
  await checkDialog(app, "destroy");
  await pick(app, id("chat-menu"), "archive");
  await app.see(id("undo"));
  await app.press(KEY.control, "1");
  await app.press(" ");
  await app.see(id("selection"));
  await check(app, "selection", ".sidebar");
  await app.type(id("search-input"), "ferry");
  await app.see(id("search-hit"));
  await check(app, "search", ".sidebar");
  await app.type(id("search-input"), "zeppelin");
  await app.see(".sidebar .empty");
  await check(app, "no matches", ".sidebar");
});

test("every page in the navigation has no serious fault", async () => {
  const { app } = await openWorkspace(harbour);
  const named = async (prefix: string) =>
    (await app.all(`:is(.page-links, .menu) [data-testid^=${prefix}]`)).map(({ data }) =>
      data.testid.slice(prefix.length),
    );
  await app.click(id("more-pages"));
  await app.see("dialog");
  const pages = [...(await named("open-")), ...(await named("menu-"))];
  await app.press(KEY.escape);
  expect(pages).toEqual(expect.arrayContaining(["settings", "storage"]));

  const dialogs: Record<string, string[]> = {
    schedules: ["add-job"],
    settings: ["add-agent"],
    health: ["back-up-to"],
  };
  for (const page of pages) {
    await app.openPage(page);
    await app.see(id("close-page"));
    await check(app, page, "main");
    for (const button of dialogs[page] ?? []) {
      await app.click(id(button));
      await checkDialog(app, button);
    }
    await app.click(id("close-page"));
  }
  await app.openPage("health");
  await app.click(id("open-restore"));
  await app.see(id("restore-folder"));
  await check(app, "restore", "main");
});

test("the first run has no serious fault", async () => {
  const desktop = await Desktop.start();
  harbour(new OpenClawState(desktop.path(".openclaw")));
  const app = await App.open(desktop);
  await app.see(id("wizard"), ".openclaw");
  await check(app, "wizard");
  await app.click(id("wizard-preview"));
  await app.see(id("wizard-import"));
  await check(app, "wizard preview");
  await app.click(id("wizard-import"));
  await app.see(id("import-result"));
  await check(app, "wizard report");
  await app.click(id("wizard-next"));
  await app.see(id("model-url"));
  await check(app, "wizard model");
});
