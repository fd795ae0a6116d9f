import { useMutation } from "@tanstack/react-query";
import { HeartPulse, Import, Keyboard, Settings, SquarePen } from "lucide-react";
import { useState } from "react";
import { run, tooltip, useAction } from "../app/actions";
import { openNewChat, show } from "../app/navigation";
import { Button, IconButton } from "../components/Button";
import { Segments } from "../components/Choice";
import { Logo } from "../components/Logo";
import { Notice } from "../components/Notice";
import { Search } from "../search/Search";
import { SessionList } from "./SessionList";
import "./sessions.css";

const SHELVES = ["active", "archived"] as const;

export function Sidebar() {
  const [shelf, setShelf] = useState<(typeof SHELVES)[number]>("active");
  const [query, setQuery] = useState("");
  const newChat = useMutation({
    mutationFn: openNewChat,
    onSuccess() {
      setQuery("");
      setShelf("active");
      run("focusComposer");
    },
  });
  useAction("newChat", () => newChat.mutate());
  useAction("import", () => show("import"));
  useAction("health", () => show("health"));
  useAction("settings", () => show("settings"));

  return (
    <nav className="sidebar" aria-label="Chats">
      <header className="sidebar-header">
        <Logo />
        <strong>Creel</strong>
        <Button data-testid="new-chat" title={tooltip("newChat")} onClick={() => run("newChat")}>
          <SquarePen /> New chat
        </Button>
      </header>
      {newChat.error && <Notice tone="error">{newChat.error.message}</Notice>}
      <Search query={query} onQuery={setQuery}>
        <Segments label="Chats to show" options={SHELVES} value={shelf} onChange={setShelf} />
        <SessionList key={shelf} archived={shelf === "archived"} />
      </Search>
      <footer className="sidebar-footer">
        <Button
          variant="quiet"
          data-testid="open-import"
          title={tooltip("import")}
          onClick={() => run("import")}
        >
          <Import /> Import…
        </Button>
        <Button
          variant="quiet"
          data-testid="open-settings"
          title={tooltip("settings")}
          onClick={() => run("settings")}
        >
          <Settings /> Settings
        </Button>
        <IconButton
          icon={HeartPulse}
          label={tooltip("health")}
          data-testid="open-health"
          onClick={() => run("health")}
        />
        <IconButton icon={Keyboard} label={tooltip("help")} onClick={() => run("help")} />
      </footer>
    </nav>
  );
}
