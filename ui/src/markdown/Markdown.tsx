import { memo } from "react";
import ReactMarkdown, { type Components, type ExtraProps } from "react-markdown";
import { Boundary } from "../components/Boundary";
import { CodeBlock } from "./CodeBlock";
import { Link } from "./Link";
import { Picture } from "./Picture";
import { PIPELINE } from "./safety";
import "./markdown.css";

// Parsing is superlinear on some input, and text this long is a log or a dump, not prose.
const PARSE_LIMIT = 60_000;

function Fenced({ node }: ExtraProps) {
  const code = node?.children[0];
  if (code?.type !== "element") return null;
  const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
  const language = String(code.properties.className ?? "").replace(/^language-/, "");
  return <CodeBlock label={language || "text"} language={language} text={text.replace(/\n$/, "")} />;
}

const COMPONENTS: Components = {
  a: ({ href = "", children }) => <Link url={href}>{children}</Link>,
  img: ({ src = "", alt = "" }) => <Picture url={src} description={alt} />,
  input: ({ checked }) => <input type="checkbox" aria-label="Done" checked={checked} disabled />,
  pre: Fenced,
  table: ({ children }) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what has the focus
    <div className="table-scroll" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

/** Draws untrusted text. Nothing in it can run, load or navigate. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const plain = <p className="plain-text">{text}</p>;
  return (
    <div className="markdown selectable" dir="auto">
      {text.length > PARSE_LIMIT ? (
        plain
      ) : (
        <Boundary fallback={plain}>
          <ReactMarkdown {...PIPELINE} components={COMPONENTS}>
            {text}
          </ReactMarkdown>
        </Boundary>
      )}
    </div>
  );
});
