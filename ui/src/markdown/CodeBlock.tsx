import { CopyButton } from "../components/CopyButton";
import { LongText } from "../components/LongText";

type Props = {
  label: string;
  text: string;
  /** Folds text that is much longer than this. */
  limit?: number;
  startOpen?: boolean;
};

export function CodeBlock({ label, text, limit = Infinity, startOpen }: Props) {
  return (
    <div className="code-block">
      <div className="code-header">
        <span className="truncate">{label}</span>
        <CopyButton text={text} label={`Copy ${label}`} />
      </div>
      <LongText text={text} limit={Math.min(limit, text.length)} startOpen={startOpen}>
        {(shown) => (
          <pre className="selectable" dir="ltr">
            <code>{shown}</code>
          </pre>
        )}
      </LongText>
    </div>
  );
}
