import { hasWords } from "../lib/words";

/** The parts of the page that are not plain fields, with more words by which a search finds each. */
const SECTIONS = {
  Model: "connect provider server address api key keychain spare keys fallback context window",
  Agents: "add delete restore agent",
  "Recall by meaning": "embeddings download",
  Devices: "pair approve revoke browser link sign in",
  Connections: "remote host gateway openclaw",
  "This computer": "start at login autostart tray notifications",
  Theme: "appearance light dark system",
};

export type SectionName = keyof typeof SECTIONS;

export const sectionsMatching = (words: string) =>
  (Object.keys(SECTIONS) as SectionName[]).filter((name) => hasWords(`${name} ${SECTIONS[name]}`, words));
