import { backToChat, show } from "../app/navigation";
import { Page } from "../components/Page";
import { importJob } from "../wizard/importJob";
import { RestoreFlow } from "./RestoreFlow";

export function RestoreScreen() {
  // An import's report is still open when the user came from there.
  const leave = () => show(importJob.get().phase === "done" ? "import" : "health");
  return (
    <Page title="Restore original files" onClose={backToChat}>
      <RestoreFlow onLeave={leave} />
    </Page>
  );
}
