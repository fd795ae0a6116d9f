import { useQuery } from "@tanstack/react-query";
import { Bot, SquarePen } from "lucide-react";
import { useRef, useState } from "react";
import { agentName } from "../agents/names";
import { agentsQuery } from "../api/queries";
import { run, tooltip, useAction } from "../app/actions";
import { openNewChat } from "../app/navigation";
import { PageLinks } from "../app/PageLinks";
import { ToastBar } from "../app/ToastBar";
import { perform } from "../app/toast";
import { Button } from "../components/Button";
import { Logo } from "../components/Logo";
import { openMenu } from "../components/Menu";
import { useStore } from "../lib/store";
import { Search } from "../search/Search";
import { forbids } from "../web/access";
import { Filters } from "./Filters";
import { clearFilter } from "./filter";
import { SelectionBar } from "./SelectionBar";
import { SessionList } from "./SessionList";
import { selection } from "./selection";
import "./sessions.css";

export function Sidebar() {
  const [query, setQuery] = useState("");
  const selecting = useStore(selection).size > 0;
  return (
    <nav className="sidebar" aria-label="Chats">
      <header className="sidebar-header">
        <Logo />
        <strong>Creel</strong>
        {!forbids("chat.send") && <NewChat onOpened={() => setQuery("")} />}
      </header>
      <Search query={query} onQuery={setQuery}>
        {selecting ? <SelectionBar /> : <Filters />}
        <SessionList />
      </Search>
      <footer className="sidebar-footer">
        <ToastBar />
        <PageLinks />
      </footer>
    </nav>
  );
}

function NewChat({ onOpened }: { onOpened: () => void }) {
  const button = useRef<HTMLButtonElement>(null);
  const { agents = [], defaultId } = useQuery(agentsQuery).data ?? {};
  const begin = (agentId?: string) =>
    perform(async () => {
      await openNewChat(agentId);
      onOpened();
      clearFilter();
      run("focusComposer");
    });
  useAction("newChat", () => {
    if (agents.length < 2 || !button.current) return begin();
    const items = agents
      .toSorted((a, b) => Number(b.id === defaultId) - Number(a.id === defaultId))
      .map((agent) => ({
        id: `agent-${agent.id}`,
        icon: Bot,
        label: `Chat with ${agentName(agent)}`,
        run: () => begin(agent.id),
      }));
    openMenu(button.current, "Agent of the new chat", [items]);
  });
  return (
    <Button
      ref={button}
      data-testid="new-chat"
      title={tooltip("newChat")}
      aria-haspopup={agents.length > 1 && "menu"}
      onClick={() => run("newChat")}
    >
      <SquarePen /> New chat
    </Button>
  );
}
