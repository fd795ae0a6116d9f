import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Boundary } from "../components/Boundary";
import { Deferred } from "../components/Deferred";
import { Loaded } from "../components/Loaded";
import { inspectorOpen } from "../inspector/visibility";
import { useStore } from "../lib/store";
import { Sidebar } from "../sessions/Sidebar";
import { useAction } from "./actions";
import { stepZoom, zoom } from "./appearance";
import { HelpSheet } from "./HelpSheet";
import { navigation } from "./navigation";
import { Overlay } from "./overlay";
import { PageScreen } from "./PageScreen";
import { openPalette } from "./Palette";
import { isPage } from "./pages";
import { StatusBar } from "./StatusBar";
import { start } from "./start";
import "./app.css";

// The chat list is drawn before any of these is read.
const CHAT = { name: "chat", load: () => import("../chat/screens") };
const RESTORE = { name: "restore", load: () => import("../restore/RestoreScreen") };
const WIZARD = { name: "wizard", load: () => import("../wizard/Wizard") };

export function App() {
  const started = useQuery({ queryKey: ["start"], queryFn: start, staleTime: Infinity });
  const { screen } = useStore(navigation);
  const [helping, setHelping] = useState(false);
  useAction("help", () => setHelping(true));
  useAction("zoomIn", () => stepZoom(1));
  useAction("zoomOut", () => stepZoom(-1));
  useAction("zoomReset", () => zoom.set(1));

  return (
    <div className="app">
      <Loaded result={started}>
        {() =>
          screen === "setup" ? <Deferred {...WIZARD}>{({ Wizard }) => <Wizard />}</Deferred> : <Workspace />
        }
      </Loaded>
      <Overlay />
      {helping && <HelpSheet onClose={() => setHelping(false)} />}
    </div>
  );
}

function Workspace() {
  const { screen, chat } = useStore(navigation);
  const inspecting = useStore(inspectorOpen);
  useAction("palette", openPalette);
  return (
    <>
      <div className="workspace">
        <Sidebar />
        <main>
          <Boundary key={screen === "chat" ? chat?.visit : screen}>
            {screen === "chat" && chat && (
              <Deferred {...CHAT}>{({ ChatScreen }) => <ChatScreen chat={chat} />}</Deferred>
            )}
            {isPage(screen) && <PageScreen id={screen} />}
            {screen === "restore" && (
              <Deferred {...RESTORE}>{({ RestoreScreen }) => <RestoreScreen />}</Deferred>
            )}
          </Boundary>
        </main>
        {inspecting && screen === "chat" && chat && (
          <Boundary key={chat.key}>
            <Deferred {...CHAT}>{({ Inspector }) => <Inspector chat={chat} />}</Deferred>
          </Boundary>
        )}
      </div>
      <StatusBar />
    </>
  );
}
