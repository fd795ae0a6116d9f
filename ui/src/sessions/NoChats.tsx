import { Archive, ListFilter, MailOpen, MessagesSquare } from "lucide-react";
import { run } from "../app/actions";
import { Button } from "../components/Button";
import { Empty } from "../components/Loaded";
import { forbids } from "../web/access";
import { clearFilter, type Filter } from "./filter";

export function NoChats({ shelf, agentId, kind }: Filter) {
  if (agentId || kind) {
    return (
      <Empty icon={ListFilter} title="No matches" action={<Button onClick={clearFilter}>Show all</Button>}>
        No {shelf} chat passes these filters.
      </Empty>
    );
  }
  if (shelf === "unread") {
    return (
      <Empty icon={MailOpen} title="Nothing unread">
        A chat appears here when a reply comes while you are away.
      </Empty>
    );
  }
  return shelf === "archived" ? (
    <Empty icon={Archive} title="No archived chats">
      Archive a chat from its menu to put it away here.
    </Empty>
  ) : (
    <Empty
      icon={MessagesSquare}
      title="No chats yet"
      action={!forbids("import.run") && <Button onClick={() => run("import")}>Import…</Button>}
    >
      Send a message, or bring your history from OpenClaw.
    </Empty>
  );
}
