import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "../components/Button";
import { Loaded, Spinner } from "../components/Loaded";
import { useStore } from "../lib/store";
import { followHost, remotes } from "./commands";
import { lastReached, shown } from "./host";
import { Unconnected } from "./Unconnected";
import "../web/web.css";

/** Shows the app once its host is reached. A lost connection leaves it on screen; a refusal does not. */
export function HostGate({ children }: { children: ReactNode }) {
  const following = useQuery({ queryKey: ["host"], queryFn: followHost, staleTime: Infinity });
  const view = useStore(shown);
  const wasReached = useStore(lastReached) !== null;
  const isLost = wasReached && view?.obstacle?.kind === "unreachable";
  return (
    <div className="entrance">
      <div role="status">
        {isLost && (
          <p className="reconnecting with-icon" data-testid="reconnecting" title={view.obstacle?.message}>
            <Spinner /> Reconnecting to {view.name}. What you are writing is kept.
            <Button variant="quiet" data-testid="try-now" onClick={() => remotes.retry()}>
              Try now
            </Button>
          </p>
        )}
      </div>
      <Loaded result={following}>
        {() => (!view || view.host || isLost ? children : <Unconnected view={view} />)}
      </Loaded>
    </div>
  );
}
