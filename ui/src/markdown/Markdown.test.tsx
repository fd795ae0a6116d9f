import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Markdown } from "./Markdown";

const html = (text: string) => renderToStaticMarkup(<Markdown text={text} />);
const visible = (text: string) =>
  html(text)
    .replace(/<[^>]*>/g, "")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">");

test.each([
  "<script>alert(1)</script>",
  "<img src=x onerror=alert(1)>",
  "<iframe src=x></iframe>",
  "use Vec<String> and <tag> here",
  "<!-- a comment -->",
  "[note]: unused",
  "[^1]: a footnote that nothing cites",
  "from ~5 to ~10",
])("%s stays as text", (text) => {
  expect(visible(text)).toBe(text);
  expect(html(text)).not.toMatch(/<(script|img|iframe|tag)/);
});

test("Markdown inside a tag is still formatted", () => {
  expect(html("<summary>\n**bold**\n</summary>")).toContain("<strong>bold</strong>");
});

test.each([
  "javascript:alert(1)",
  "JaVaScRiPt:x",
  "file:///notes.txt",
  "//example.com",
  "src/main.rs",
  "data:text/html,x",
])("a link to %s is shown but cannot be followed", (url) => {
  expect(html(`[here](${url})`)).not.toContain("href");
  expect(visible(`[here](${url})`)).toBe(`here (${url})`);
});

test.each(["https://example.com/a", "mailto:ann@example.com"])("a link to %s works", (url) => {
  expect(html(`[here](${url})`)).toContain(`href="${url}"`);
});

test.each(["https://example.com/a.png", "//example.com/a.png", "a.png", "data:image/svg+xml;base64,AAAA"])(
  "the image %s is not loaded",
  (url) => {
    expect(html(`![a chart](${url})`)).not.toMatch(/<img|<link/);
    expect(visible(`![a chart](${url})`)).toContain("a chart");
  },
);

test("an image inside the message is drawn", () => {
  expect(html("![](data:image/png;base64,AAAA)")).toContain('<img src="data:image/png;base64,AAAA"');
});

test("line breaks are kept", () => {
  expect(html("one\ntwo")).toContain("one<br/>");
});

test("code keeps its text and language", () => {
  expect(visible("```html\n<b>\n  x\n```")).toBe("html<b>\n  x");
});
