import { common, createLowlight } from "lowlight";
import type { ReactNode } from "react";

// Some grammars are superlinear, and every token becomes an element.
const MOST_CHARACTERS = 20_000;

const lowlight = createLowlight(common);

type Token = ReturnType<typeof lowlight.highlight>["children"][number];

function draw(token: Token, index: number): ReactNode {
  if (token.type !== "element") return token.type === "text" ? token.value : null;
  return (
    <span key={index} className={(token.properties.className as string[]).join(" ")}>
      {token.children.map(draw)}
    </span>
  );
}

/** The same text in coloured spans. A language is never guessed. */
export function highlight(language: string, code: string): ReactNode {
  if (code.length > MOST_CHARACTERS || !lowlight.registered(language)) return code;
  return lowlight.highlight(language, code).children.map(draw);
}
