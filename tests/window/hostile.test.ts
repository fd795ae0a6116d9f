import { expect, test } from "vitest";
import { ModelServer } from "../support/model";
import { MAIN } from "../support/openclaw";
import { type App, id, KEY } from "../support/webdriver";
import { openWorkspace, say } from "./workspace";

/** Each line would set `ran`, or connect to `url`, if it were taken for markup. */
const markup = (url: string) => [
  `<img src="${url}" onerror="window.ran=1"> kraken`,
  `<script>window.ran=1</script><script src="${url}"></script>`,
  `<svg onload="window.ran=1"><image href="${url}"/></svg><iframe src="${url}"></iframe>`,
  `<link rel="preconnect" href="${url}"><style>@import "${url}";</style><video poster="${url}"></video>`,
  `<meta http-equiv="refresh" content="0;url=${url}"><base href="${url}"><object data="${url}"></object>`,
  `![chart](${url}) ![](data:image/svg+xml;base64,${btoa(`<svg><image href="${url}"/></svg>`)})`,
  `[one](javascript:window.ran=1) [two](JaVa&#83;cript:window.ran=1) <javascript:window.ran=1>`,
  `<a href="javascript:window.ran=1">three</a> [four](data:text/html,x)`,
  `\`\`\`html\n</code></pre><img src="${url}" onerror="window.ran=1">\n\`\`\``,
];

// The content security policy would also stop most of it, so look for the elements and for its reports too.
const TRACES = `
  const made = document.body.querySelectorAll(
    "script, iframe, object, video, link, style, meta, base, image, [onerror], [onload], a:not([href^='http://'])",
  );
  const pictures = [...document.images].filter((image) => !image.matches(".logo"));
  return [...made, ...pictures].map((element) => element.outerHTML).concat(window.breaches, window.ran ?? []);`;

const unfoldAll = (app: App) =>
  app.evaluate(`for (let depth = 0; depth < 3; depth++) {
    for (const fold of document.querySelectorAll("main .fold-summary[aria-expanded=false]")) fold.click();
    await new Promise(requestAnimationFrame);
  }`);

test("markup runs and fetches nothing, wherever a chat's text is shown", async () => {
  const witness = await ModelServer.start();
  const url = `${witness.url}/models`;
  const text = markup(url).join("\n\n");
  const [title] = markup(url);
  const message = (role: string, content: object[], fields = {}) => ({
    type: "message",
    message: { role, content, ...fields },
  });
  const { app, model } = await openWorkspace((source) => {
    source
      .chat(MAIN, { label: title })
      .exchange(text, text)
      .event(
        message(
          "user",
          [
            { type: "image", url },
            { type: "image", mimeType: "image/svg+xml", data: "AAAA" },
          ],
          { senderLabel: title },
        ),
      )
      .event(
        message(
          "assistant",
          [
            { type: "thinking", thinking: text },
            { type: "toolCall", id: "call", name: title, arguments: { path: title, text } },
          ],
          { model: title },
        ),
      )
      .event(
        message(
          "toolResult",
          [
            { type: "text", text },
            { type: "image", url },
          ],
          { toolCallId: "call" },
        ),
      )
      .event({ type: "compaction", summary: text, firstKeptEntryId: "00000003", tokensBefore: 900 })
      .exchange("And then?", title);
    source.chat("agent:main:calm").exchange("Hello.", "Hello.");
  });
  const page = await app.evaluate<string>(`window.breaches = [];
    addEventListener("securitypolicyviolation", (event) => breaches.push(event.blockedURI));
    return location.href;`);
  const isInert = async (where: string, selector: string) => {
    await app.scrollTo(selector, "onerror=");
    expect(await app.evaluate(TRACES), where).toEqual([]);
  };

  await isInert("the list", id("session-row"));
  await app.click(id("session-row", { key: MAIN }));
  await isInert("the title", id("chat-title"));
  await app.see(id("message"), "And then?");
  await unfoldAll(app);
  for (const part of [id("message"), ".thinking", id("tool-call"), id("compaction-marker"), ".hljs-tag"]) {
    await isInert(part, part);
  }
  await app.screenshot("markup");

  await app.click(id("compaction"));
  await isInert("the summary", "dialog");
  await app.click(id("close-dialog"));
  await app.click(id("show-request"));
  await isInert("the request", "dialog");
  await app.click(id("close-dialog"));
  await app.press(KEY.control, "k");
  await isInert("the palette", "dialog");
  await app.press(KEY.escape);

  model.willReply(...markup(url).map((line) => `${line}\n\n`), "That is all.");
  await say(app, "Say it back.", "That is all.");
  await app.type(id("search-input"), "kraken");
  await isInert("search results", id("search-hit"));
  await app.click(id("search-hit"));
  await isInert("a found message", "[data-highlighted]");

  expect(await app.evaluate("return location.href;")).toBe(page);
  expect(witness.connections).toBe(0);
});
