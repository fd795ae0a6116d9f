import { type KeyboardEvent, useEffect, useState } from "react";
import { useModal } from "../components/Dialog";
import { Option } from "../components/Option";
import { isComposing, moveCursor } from "../lib/keys";
import { shortcut } from "./actions";
import { actionsOnOffer, type Destination, useDestinations } from "./destinations";
import { present } from "./overlay";

export function openPalette() {
  const actions = actionsOnOffer();
  present((close) => <Palette actions={actions} onClose={close} />);
}

function Palette({ actions, onClose }: { actions: Destination[]; onClose: () => void }) {
  const ref = useModal();
  const [typed, setTyped] = useState("");
  const [cursor, setCursor] = useState(0);
  const [entered, setEntered] = useState(false);
  const { found, ready, settled, error } = useDestinations(typed.trim(), actions);
  const at = Math.min(cursor, found.length - 1);

  const choose = ({ go }: Destination) => {
    // The focus goes back first, so that the action can move it.
    ref.current?.close();
    onClose();
    go();
  };
  // Enter that comes before the answer waits for it, and does not open a chat found for fewer letters.
  useEffect(() => {
    if (!entered || (!settled && !(found[at] && at < ready))) return;
    setEntered(false);
    if (found[at]) choose(found[at]);
  });
  useEffect(() => {
    document.getElementById(`destination-${at}`)?.scrollIntoView({ block: "nearest" });
  }, [at]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event)) return;
    const next = /^(Arrow|Page)/.test(event.key) ? moveCursor(event.key, at, found.length) : undefined;
    if (next !== undefined) setCursor(next);
    else if (event.key === "Enter") setEntered(true);
    else return;
    event.preventDefault();
  };

  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: a click on the backdrop does what Esc does
    <dialog
      ref={ref}
      className="dialog palette"
      aria-label="Go to anything"
      onCancel={onClose}
      onClick={(event) => event.target === event.currentTarget && onClose()}
    >
      <input
        role="combobox"
        aria-label="An action, a page, a setting or a chat"
        aria-expanded={found.length > 0}
        aria-controls="destinations"
        aria-activedescendant={found[at] && `destination-${at}`}
        placeholder="Type an action, a page, a setting or a chat"
        autoComplete="off"
        spellCheck={false}
        data-testid="palette-input"
        value={typed}
        onChange={(event) => {
          setTyped(event.target.value);
          setCursor(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div id="destinations" role="listbox" aria-label="Matches" hidden={found.length === 0}>
        {found.map((destination, index) => (
          <Option
            key={destination.id}
            id={`destination-${index}`}
            data-testid="destination"
            selected={index === at}
            active={index === at}
            onClick={() => choose(destination)}
          >
            <destination.icon />
            <span className="truncate" dir="auto">
              {destination.label}
            </span>
            <span className="hint truncate">{destination.hint}</span>
            <span className="hint">{destination.tag}</span>
          </Option>
        ))}
      </div>
      <p className="muted" role="status" data-testid="palette-status">
        {error?.message ??
          (settled &&
            found.length === 0 &&
            `Nothing has that name. ${shortcut("search")} searches the messages.`)}
      </p>
    </dialog>
  );
}
