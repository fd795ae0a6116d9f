import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { ChatScreen } from "../chat/ChatScreen";
import { Boundary } from "../components/Boundary";
import { Loaded } from "../components/Loaded";
import { Inspector } from "../inspector/Inspector";
import { inspectorOpen } from "../inspector/visibility";
import { useStore } from "../lib/store";
import { RestoreScreen } from "../restore/RestoreScreen";
import { Sidebar } from "../sessions/Sidebar";
import { Wizard } from "../wizard/Wizard";
import { useAction } from "./actions";
import { stepZoom, zoom } from "./appearance";
import { HelpSheet } from "./HelpSheet";
import { navigation } from "./navigation";
import { Overlay, present } from "./overlay";
import { PageScreen } from "./PageScreen";
import { Palette } from "./Palette";
import { isPage } from "./pages";
import { StatusBar } from "./StatusBar";
import { start } from "./start";
import "./app.css";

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
      <Loaded result={started}>{() => (screen === "setup" ? <Wizard /> : <Workspace />)}</Loaded>
      <Overlay />
      {helping && <HelpSheet onClose={() => setHelping(false)} />}
    </div>
  );
}

function Workspace() {
  const { screen, chat } = useStore(navigation);
  const inspecting = useStore(inspectorOpen);
  useAction("palette", () => present((close) => <Palette onClose={close} />));
  return (
    <>
      <div className="workspace">
        <Sidebar />
        <main>
          <Boundary key={screen === "chat" ? chat?.visit : screen}>
            {screen === "chat" && chat && <ChatScreen chat={chat} />}
            {isPage(screen) && <PageScreen id={screen} />}
            {screen === "restore" && <RestoreScreen />}
          </Boundary>
        </main>
        {inspecting && screen === "chat" && chat && (
          <Boundary key={chat.key}>
            <Inspector chat={chat} />
          </Boundary>
        )}
      </div>
      <StatusBar />
    </>
  );
}
