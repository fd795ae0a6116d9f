import { call } from "../api/client";
import type { SessionRow } from "../api/generated";
import { leaveChats } from "../app/navigation";
import { present } from "../app/overlay";
import { FormDialog } from "../components/FormDialog";
import { plural, quoted } from "../lib/format";
import { select } from "../sessions/selection";

/** On a host that has no undo for it, a delete asks first. */
export function confirmDelete(rows: readonly SessionRow[], noUndo: string) {
  const what = rows.length === 1 && rows[0] ? quoted(rows[0].title) : plural(rows.length, "chat");
  const work = async () => {
    select([]);
    for (const { key } of rows) await call("sessions.delete", { key });
    await leaveChats(rows.map(({ key }) => key));
  };
  present((close) => (
    <FormDialog title={`Delete ${what}?`} verb="Delete" danger work={work} onClose={close}>
      <p className="muted">{noUndo} Archiving a chat puts it out of the way, and can be undone.</p>
    </FormDialog>
  ));
}
