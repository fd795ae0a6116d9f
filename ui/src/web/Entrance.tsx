import { type ReactNode, useEffect } from "react";
import { queryClient } from "../api/queries";
import { Button } from "../components/Button";
import { Spinner } from "../components/Loaded";
import { Logo } from "../components/Logo";
import { useStore } from "../lib/store";
import { type Connection, connection, stopConnecting } from "./connection";
import { SignIn } from "./SignIn";
import { Waiting } from "./Waiting";
import "../wizard/wizard.css";
import "./web.css";

/** In a browser, shows the app only to a device that the gateway has let in. */
export function Entrance({ children }: { children: ReactNode }) {
  const state = useStore(connection);
  const isIn = "scopes" in state;
  useEffect(() => {
    document.title = `Creel · ${location.host}`;
    // What one sign-in has read is not for the next.
    if (!isIn) queryClient.clear();
  }, [isIn]);

  return (
    <div className="entrance">
      <div role="status">
        {state.phase === "reconnecting" && (
          <p className="reconnecting with-icon" data-testid="reconnecting">
            <Spinner /> Reconnecting to {location.host}. What you are writing is kept.
          </p>
        )}
      </div>
      {isIn ? children : <Door state={state} />}
    </div>
  );
}

function Door({ state }: { state: Connection }) {
  return (
    <main className="page wizard">
      <div className="page-column">
        <header className="wizard-header">
          <Logo />
          <div>
            <h1>Creel</h1>
            <p className="muted">on {location.host}</p>
          </div>
        </header>
        {state.phase === "signedOut" && <SignIn problem={state.problem} />}
        {state.phase === "waiting" && <Waiting {...state} />}
        {(state.phase === "connecting" || state.phase === "unreachable") && (
          <div className="card with-icon" role="status" data-testid={state.phase}>
            <Spinner />
            <span className="grow">
              {state.phase === "connecting" ? "Connecting…" : "The gateway does not answer. Trying again…"}
            </span>
            <Button onClick={() => stopConnecting()}>Cancel</Button>
          </div>
        )}
      </div>
    </main>
  );
}
