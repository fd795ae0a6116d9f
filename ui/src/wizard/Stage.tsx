import { CircleCheck, TriangleAlert } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useRef } from "react";
import { count } from "../lib/format";
import "./wizard.css";

export const IMPORT_STAGES = ["Detect", "Preview", "Copy", "Verify", "Report"] as const;

type Props<Name> = ComponentProps<"section"> & {
  stages: readonly Name[];
  at: NoInfer<Name>;
  title: string;
  /** On a report: whether all went well. */
  clean?: boolean;
  buttons: ReactNode;
};

/** One page of a wizard. It takes the focus, since the button that led here is gone. */
export function Stage<Name extends string>({
  stages,
  at,
  title,
  clean,
  buttons,
  children,
  ...props
}: Props<Name>) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    heading.current?.closest(".page")?.scrollTo(0, 0);
  }, []);
  return (
    <section className="card stack" {...props}>
      <ol className="stages hint" aria-label="Stages">
        {stages.map((name) => (
          <li key={name} aria-current={name === at ? "step" : undefined}>
            {name}
          </li>
        ))}
      </ol>
      <h2 ref={heading} tabIndex={-1} className="with-icon stage-title" data-clean={clean} aria-live="polite">
        {clean !== undefined && (clean ? <CircleCheck /> : <TriangleAlert />)} {title}
      </h2>
      {children}
      <div className="buttons stage-buttons">{buttons}</div>
    </section>
  );
}

export function Figures({ figures }: { figures: Record<string, number> }) {
  return (
    <dl className="figures">
      {Object.entries(figures).map(([label, figure]) => (
        <div key={label} data-testid="figure" data-label={label} data-value={figure}>
          <dt className="hint">{label}</dt>
          <dd>{count(figure)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="stack-tight" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}
