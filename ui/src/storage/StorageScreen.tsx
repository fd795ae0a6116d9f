import { backToChat } from "../app/navigation";
import { Page } from "../components/Page";
import { lack } from "../remote/host";
import { Cleanup } from "./Cleanup";
import { DiskUse } from "./DiskUse";
import { Removed } from "./Removed";

export function StorageScreen() {
  return (
    <Page title="Storage" onClose={backToChat}>
      <DiskUse />
      {!lack("sessions.cleanup") && <Cleanup />}
      <Removed />
    </Page>
  );
}
