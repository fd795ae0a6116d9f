import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { ChatScreen } from "../chat/ChatScreen";
import { Boundary } from "../components/Boundary";
import { Loaded } from "../components/Loaded";
import { HealthScreen } from "../health/HealthScreen";
import { Inspector } from "../inspector/Inspector";
import { inspectorOpen } from "../inspector/visibility";
import { useStore } from "../lib/store";
import { Needs } from "../remote/Needs";
import { RestoreScreen } from "../restore/RestoreScreen";
import { SchedulesScreen } from "../schedules/SchedulesScreen";
import { Sidebar } from "../sessions/Sidebar";
import { SettingsScreen } from "../settings/SettingsScreen";
import { StorageScreen } from "../storage/StorageScreen";
import { ImportScreen } from "../wizard/ImportScreen";
import { Wizard } from "../wizard/Wizard";
import { useAction } from "./actions";
import { stepZoom, zoom } from "./appearance";
import { HelpSheet } from "./HelpSheet";
import { navigation } from "./navigation";
import { Overlay } from "./overlay";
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
  return (
    <>
      <div className="workspace">
        <Sidebar />
        <main>
          <Boundary key={screen === "chat" ? chat?.visit : screen}>
            {screen === "chat" && chat && <ChatScreen chat={chat} />}
            {screen === "settings" && <SettingsScreen />}
            {screen === "schedules" && (
              <Needs method="cron.list" page="Schedules">
                <SchedulesScreen />
              </Needs>
            )}
            {screen === "storage" && (
              <Needs method="storage.usage" page="Storage">
                <StorageScreen />
              </Needs>
            )}
            {screen === "import" && (
              <Needs method="import.run" page="Import">
                <ImportScreen />
              </Needs>
            )}
            {screen === "health" && (
              <Needs method="doctor.check" page="Health">
                <HealthScreen />
              </Needs>
            )}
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
