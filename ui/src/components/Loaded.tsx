import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Button } from "./Button";
import { Notice } from "./Notice";

type Props<T> = {
  result: { data: T | undefined; error: Error | null; refetch: () => unknown };
  /** What to draw in place of data that holds nothing; a falsy value otherwise. */
  empty?: (data: T) => ReactNode;
  children: (data: T) => ReactNode;
};

/** Draws loading, empty, error and data. Old data stays up while a refresh runs or fails. */
export function Loaded<T>({ result: { data, error, refetch }, empty, children }: Props<T>) {
  return (
    <>
      {error && (
        <div className="loaded-error">
          <Notice
            tone="error"
            action={
              <Button data-testid="retry" onClick={() => refetch()}>
                Retry
              </Button>
            }
          >
            {error.message}
          </Notice>
        </div>
      )}
      {data !== undefined && (empty?.(data) || children(data))}
      {data === undefined && !error && <Loading />}
    </>
  );
}

/** Most waits end before a spinner is due, and one that is only hidden is still animated. */
function Loading() {
  const [isDue, setDue] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setDue(true), 300);
    return () => clearTimeout(timer);
  }, []);
  return (
    <div className="loading" role="status" aria-label="Loading">
      {isDue && <Spinner />}
    </div>
  );
}

export function Spinner() {
  return <LoaderCircle className="spinner" />;
}

type EmptyProps = { icon: LucideIcon; title: string; action?: ReactNode; children: ReactNode };

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="empty">
      <span className="icon-tile">
        <Icon />
      </span>
      <h2>{title}</h2>
      <p>{children}</p>
      {action}
    </div>
  );
}
