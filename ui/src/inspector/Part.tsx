import type { ReactNode } from "react";

type Props = { title: string; figure?: string; children: ReactNode };

export function Part({ title, figure, children }: Props) {
  return (
    <section className="stack-tight" aria-label={title}>
      <h3>
        {title} <span className="hint">{figure}</span>
      </h3>
      {children}
    </section>
  );
}
