import type { ReactNode } from "react";

type Props = { title: string; lead?: string; children: ReactNode };

export function Section({ title, lead, children }: Props) {
  return (
    <section className="card stack" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {lead && <p className="muted">{lead}</p>}
      </header>
      {children}
    </section>
  );
}
