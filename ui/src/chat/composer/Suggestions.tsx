import { useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useId, useState } from "react";
import type { CommandInfo } from "../../api/generated";
import { commandsQuery } from "../../api/queries";
import { Option } from "../../components/Option";

/** The commands that a draft could become. The focus stays in the message box, which passes its keys on. */
export function useSuggestions(draft: string, write: (text: string) => void) {
  const id = useId();
  const commands = useQuery(commandsQuery).data?.commands ?? [];
  const [moved, setMoved] = useState({ draft, index: 0, closed: false });
  if (moved.draft !== draft) setMoved({ draft, index: 0, closed: false });
  const { index, closed } = moved;

  const typed = /^\/(\w*)$/.exec(draft)?.[1]?.toLowerCase();
  const matches = typed === undefined || closed ? [] : commands.filter(({ name }) => name.startsWith(typed));
  const active = matches[index];
  const choose = (command: CommandInfo) => write(`/${command.name}${command.arguments && " "}`);

  /** Returns whether it used the key. Enter on a name that is typed in full is left to send it. */
  function takeKey({ key, shiftKey }: KeyboardEvent): boolean {
    if (!active || shiftKey) return false;
    const move = (by: number) =>
      setMoved({ ...moved, index: (index + by + matches.length) % matches.length });
    if (key === "ArrowDown") move(1);
    else if (key === "ArrowUp") move(-1);
    else if (key === "Escape") setMoved({ ...moved, closed: true });
    else if ((key === "Tab" || key === "Enter") && active.name !== typed) choose(active);
    else return false;
    return true;
  }

  const aria = active && { "aria-controls": id, "aria-activedescendant": `${id}-${active.name}` };
  return { id, matches, active, choose, takeKey, aria };
}

export function Suggestions({ id, matches, active, choose }: ReturnType<typeof useSuggestions>) {
  if (matches.length === 0) return null;
  return (
    <div id={id} className="suggestions" role="listbox" aria-label="Commands">
      {matches.map((command) => (
        <Option
          key={command.name}
          id={`${id}-${command.name}`}
          data-testid="suggestion"
          selected={command === active}
          active={false}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => choose(command)}
        >
          <div className="truncate">
            <strong>/{command.name}</strong> <span className="hint">{command.arguments}</span>
          </div>
          <div className="truncate muted">{command.description}</div>
        </Option>
      ))}
    </div>
  );
}
