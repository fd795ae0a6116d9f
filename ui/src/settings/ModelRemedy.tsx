import type { ReactNode } from "react";
import { failedWith } from "../api/client";
import { show } from "../app/navigation";
import { Button } from "../components/Button";

/** The way out of an error: the model settings when no model is connected, else `children`. */
export function ModelRemedy({ error, children }: { error: Error | null; children?: ReactNode }) {
  return failedWith(error, "NO_MODEL") ? <ConnectModelButton /> : children;
}

export function ConnectModelButton() {
  return (
    <Button data-testid="connect-model" onClick={() => show("settings")}>
      Connect a model
    </Button>
  );
}
