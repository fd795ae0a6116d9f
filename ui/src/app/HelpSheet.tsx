import { Dialog } from "../components/Dialog";
import { ACTIONS, keyLabel } from "./actions";

const SHORTCUTS = [
  ...Object.values(ACTIONS).map(({ label, keys }) => ({ label, keys: keys.map(keyLabel) })),
  { label: "Send", keys: ["Enter"] },
  { label: "New line", keys: ["Shift Enter"] },
  { label: "Move in a list, and open", keys: ["↑", "↓", "Enter"] },
  { label: "Select chats", keys: ["Space", "Shift ↑↓", keyLabel("a")] },
  { label: "Unfold subagents and runs", keys: ["→", "←"] },
  { label: "Rename, delete, menu", keys: ["F2", "Del", "Shift F10"] },
  { label: "Close, or clear the search", keys: ["Esc"] },
].filter(({ keys }) => keys.length > 0);

export function HelpSheet({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" wide onClose={onClose}>
      <dl className="shortcuts">
        {SHORTCUTS.map(({ label, keys }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
