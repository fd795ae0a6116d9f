import { expect, test } from "vitest";
import { visiblePieces } from "./visible";

const shown = (text: string) =>
  visiblePieces(text)
    .map((piece) => (piece.isCode ? `[${piece.text}]` : piece.text))
    .join("");

test("ordinary text, in any script, is left as it is", () => {
  expect(shown("echo 'žluť 日本 😀'\n  ls")).toBe("echo 'žluť 日本 😀'\n  ls");
});

test("what cannot be seen is named", () => {
  expect(shown("a\r\u001b\u202eb\u200b\u00a0\u{e0041}")).toBe(
    "a[U+000D][U+001B][U+202E]b[U+200B][U+00A0][U+E0041]",
  );
});
