import { expect, test } from "vitest";
import { consoleErrors, openBrowser, pageOf, typeToken } from "../support/chromium";
import { startGateway, startWithModel } from "../support/gateway";
import { textsOf } from "../support/messages";
import { Gate, ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import { Sandbox } from "../support/sandbox";
import { ENTER, id, KEY } from "../support/webdriver";
import { row, say } from "../window/workspace";

const TRIP = "agent:main:trip";

test("sign in, list, read, send, compact, search, and go on after a restart with the draft kept", async () => {
  const sandbox = new Sandbox();
  const model = await ModelServer.start();
  const source = new OpenClawState(sandbox.path("openclaw"));
  source
    .chat(TRIP, { label: "Island trip" })
    .exchange("Where is the barometer?", "In the hall.")
    .exchanges(28, 1200)
    .toolExchange("Check the tides.", ["High water at 12:10"], "High water is at **12:10**.");
  source.chat(MAIN).exchange("Book the ferry.", "Booked for 09:40.");
  await sandbox.text("import", "--from", source.dir);
  sandbox.useModel(model);
  const gateway = await startGateway(sandbox);
  const host = `127.0.0.1:${gateway.port}`;

  const browser = await openBrowser(pageOf(gateway));
  await browser.see(".wizard-header", host);
  await browser.screenshot("browser-sign-in");
  await typeToken(browser, gateway.token);
  await browser.see(row(MAIN));
  await browser.see(id("status-host"), host);
  expect(await browser.command("title")).toContain(host);
  await browser.click(row(TRIP));
  await browser.see(id("message", { role: "assistant" }), "High water is at 12:10.");

  const gate = new Gate();
  model.willReply("Take the 09:40, ", gate, "and bring a raincoat.");
  await browser.type(id("composer"), `Which ferry?${ENTER}`);
  await browser.see(id("streaming"), "Take the 09:40,");
  await browser.screenshot("browser-streaming");
  gate.open();
  await browser.see(id("message", { role: "assistant" }), "bring a raincoat.");
  await browser.gone(id("stop"));

  await browser.click(id("compact"));
  await browser.click(id("compact-confirm"));
  await browser.see(id("compaction-marker"));
  expect((await gateway.client.row(TRIP)).compactionCount).toBe(1);

  await browser.type(id("search-input"), "baromet");
  await browser.click(id("search-hit"));
  await browser.see(id("message", { highlighted: "true" }), "Where is the barometer?");
  await browser.screenshot("browser-search");
  await browser.type(id("search-input"), KEY.escape);
  await browser.click(row(MAIN));
  await browser.see(id("message"), "Booked for 09:40.");
  expect(await consoleErrors(browser)).toEqual([]);

  await browser.type(id("composer"), "Add a bicycle.");
  await gateway.child.stop("SIGKILL");
  await browser.see(id("reconnecting"), host);
  await browser.see(id("status-bar"), "Status unknown");
  await browser.click(id("send"));
  await browser.see(id("error"), "connection");
  await browser.screenshot("browser-reconnecting");
  await sandbox.text("sessions", "send", MAIN, "Said while it was away.");
  // With another token, as a gateway has after a restart unless its settings name one.
  sandbox.start("gateway", "run", "--port", String(gateway.port));
  await browser.gone(id("reconnecting"));
  await browser.see(id("message", { role: "user" }), "Said while it was away.");
  expect((await browser.see(id("composer"))).value).toBe("Add a bicycle.");
  await browser.click(id("send"));
  await browser.see(id("message", { role: "assistant" }), "Reply 3.");
  expect(textsOf(model.lastTurn).slice(-3)).toEqual([
    "Said while it was away.",
    "Reply 2.",
    "Add a bicycle.",
  ]);
  await browser.gone(id("error"));
});

test("a link opens in a tab with no hold on the page, which can load nothing from elsewhere", async () => {
  const gateway = await startWithModel();
  const elsewhere = await ModelServer.start();
  const url = `${elsewhere.url}/models`;
  await gateway.client.turn("main", "Hello.");
  const browser = await openBrowser(`${pageOf(gateway)}#token=${gateway.token}`);
  gateway.model.willReply(`![chart](${url}) <img src="${url}"> See the [timetable](${url}).`);
  await say(browser, "When?", "timetable");
  const fetched = "return fetch(arguments[0], { mode: 'no-cors' }).then(() => true, () => false)";
  expect(await browser.evaluate(fetched, url)).toBe(false);
  expect(elsewhere.connections).toBe(0);

  await browser.click(`${id("message")} a:last-of-type`);
  const tabs = () => browser.command<string[]>("window/handles");
  await expect.poll(tabs).toHaveLength(2);
  const [page, handles] = [await browser.command("window"), await tabs()];
  await browser.command("window", { handle: handles.find((handle) => handle !== page) });
  await expect.poll(() => browser.command("url")).toBe(url);
  expect(await browser.evaluate("return [window.opener, document.referrer]")).toEqual([null, ""]);
});

test("on the first run, a folder is a path typed on the gateway's host", async () => {
  const sandbox = new Sandbox();
  const source = new OpenClawState(sandbox.path("elsewhere"));
  source.chat(MAIN).exchange("Book the ferry.", "Booked for 09:40.");
  const gateway = await startGateway(sandbox);
  const browser = await openBrowser(`${pageOf(gateway)}#token=${gateway.token}`);
  await browser.type(id("wizard-path"), source.dir);
  expect((await browser.see(id("wizard"), "where the gateway runs")).text).not.toContain("Browse");
  await browser.screenshot("browser-first-run");
  await browser.click(id("wizard-preview"));
  await browser.click(id("wizard-import"));
  await expect.poll(async () => textsOf(await gateway.client.history(MAIN))).toContain("Book the ferry.");
});
