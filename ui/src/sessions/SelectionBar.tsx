import { X } from "lucide-react";
import { run } from "../app/actions";
import { IconButton } from "../components/Button";
import { offered } from "../components/Menu";
import { count } from "../lib/format";
import { useStore } from "../lib/store";
import { removalItems, shelvingItems } from "./chatMenu";
import { select, selection } from "./selection";

/** Takes the place of the filters while chats are ticked. */
export function SelectionBar() {
  const rows = [...useStore(selection).values()];
  const items = offered([...shelvingItems(rows), ...removalItems(rows)]);
  const thenList = (step: () => void) => () => {
    step();
    run("focusList");
  };
  return (
    <fieldset className="list-tools selection-bar" aria-label="Selected chats" data-testid="selection">
      <strong role="status">{count(rows.length)} selected</strong>
      <IconButton icon={X} label="Clear the selection (Esc)" onClick={thenList(() => select([]))} />
      <div className="selection-actions">
        {items.map(({ id, icon, label, run }) => (
          <IconButton key={id} icon={icon} label={label} data-testid={`all-${id}`} onClick={thenList(run)} />
        ))}
      </div>
    </fieldset>
  );
}
