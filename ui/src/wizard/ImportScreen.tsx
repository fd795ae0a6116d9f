import { backToChat, show } from "../app/navigation";
import { Page } from "../components/Page";
import { ImportFlow } from "./ImportFlow";
import { dismissImport } from "./importJob";

export function ImportScreen() {
  const close = () => {
    dismissImport();
    backToChat();
  };
  return (
    <Page title="Import" onClose={close}>
      <div className="stack" data-testid="wizard">
        <ImportFlow nextLabel="Done" onNext={close} onRestore={() => show("restore")} />
      </div>
    </Page>
  );
}
