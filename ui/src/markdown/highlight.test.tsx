import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { highlight } from "./highlight";

const html = (language: string, code: string) => renderToStaticMarkup(highlight(language, code));

test.each(["ts", "TypeScript", "rust"])("%s is known by that name", (language) => {
  expect(html(language, "const a = 1;")).toContain('<span class="hljs-keyword">const</span>');
});

test.each(["", "klingon", "constructor", "__proto__"])("the language '%s' stays plain", (language) => {
  expect(html(language, "const a = 1;")).toBe("const a = 1;");
});

test("markup stays text", () => {
  const drawn = html("html", "<script>alert(1)</script>");
  expect(drawn.replace(/<\/?span[^>]*>/g, "")).toBe("&lt;script&gt;alert(1)&lt;/script&gt;");
});

test("a very long block stays plain", () => {
  expect(html("js", "let a;\n".repeat(5000))).not.toContain("<span");
});
