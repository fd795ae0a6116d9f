import { CopyButton } from "../components/CopyButton";
import { LongText } from "../components/LongText";
import { Code } from "./Code";

type Props = {
  label: string;
  text: string;
  language?: string;
  /** Folds text that is much longer than this. */
  limit?: number;
  startOpen?: boolean;
};

export function CodeBlock({ label, text, language, limit = Infinity, startOpen }: Props) {
  return (
    <div className="code-block">
      <div className="code-header">
        <span className="truncate">{label}</span>
        <CopyButton text={text} label={`Copy ${label}`} />
      </div>
      <LongText text={text} limit={Math.min(limit, text.length)} startOpen={startOpen}>
        {(shown) => (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what has the focus
          <pre className="selectable" dir="ltr" tabIndex={0}>
            <Code language={language} text={shown} />
          </pre>
        )}
      </LongText>
    </div>
  );
}
