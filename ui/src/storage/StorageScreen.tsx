import { backToChat } from "../app/navigation";
import { Page } from "../components/Page";
import { Cleanup } from "./Cleanup";
import { DiskUse } from "./DiskUse";
import { Removed } from "./Removed";

export function StorageScreen() {
  return (
    <Page title="Storage" onClose={backToChat}>
      <DiskUse />
      <Cleanup />
      <Removed />
    </Page>
  );
}
