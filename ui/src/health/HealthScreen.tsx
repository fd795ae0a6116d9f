import { backToChat, show } from "../app/navigation";
import { Page } from "../components/Page";
import { Section } from "../components/Section";
import { WaysBack } from "../export/WaysBack";
import { Backups } from "./Backups";
import { Findings } from "./Findings";
import { Follow } from "./Follow";
import { Stores } from "./Stores";

/** No part needs the chat list or the status, which fail when a store is corrupt. */
export function HealthScreen() {
  return (
    <Page title="Health" onClose={backToChat}>
      <Findings />
      <Stores />
      <Backups />
      <Section title="OpenClaw">
        <WaysBack onRestore={() => show("restore")}>
          <Follow />
        </WaysBack>
      </Section>
    </Page>
  );
}
