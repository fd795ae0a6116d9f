import "./styles/tokens.css";
import "./styles/base.css";
import "./components/components.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { inBrowser } from "./api/client";
import { queryClient } from "./api/queries";
import { App } from "./app/App";
import { followShortcuts } from "./app/actions";
import { followAppearance } from "./app/appearance";
import { Boundary } from "./components/Boundary";
import { HostGate } from "./remote/HostGate";
import { Entrance } from "./web/Entrance";
import { signInFromAddress } from "./web/link";

followAppearance();
followShortcuts();
if (inBrowser) signInFromAddress();

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <Boundary>
        {inBrowser ? (
          <Entrance>
            <App />
          </Entrance>
        ) : (
          <HostGate>
            <App />
          </HostGate>
        )}
      </Boundary>
    </QueryClientProvider>
  </StrictMode>,
);
