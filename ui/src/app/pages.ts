import {
  Bot,
  CalendarClock,
  Gauge,
  HardDrive,
  HeartPulse,
  Import,
  type LucideIcon,
  Puzzle,
  ScrollText,
  Settings,
} from "lucide-react";
import type { ComponentType } from "react";
import type { Ability } from "../remote/host";

export type PageEntry = {
  label: string;
  /** What it is for, in a few words. */
  hint: string;
  icon: LucideIcon;
  keys: readonly string[];
  /** It has a button under the chat list. The others are in the menu beside those. */
  inBar?: boolean;
  /** A host that lacks this says why, in place of the page. */
  needs?: Ability;
  /** A page's code is read when it is first opened. */
  load: () => Promise<ComponentType>;
};

/** An entry here gives a page its link, its shortcut and its place in the palette. */
export const PAGES = {
  overview: {
    label: "Overview",
    hint: "What needs attention, tokens and cost",
    icon: Gauge,
    keys: ["b"],
    inBar: true,
    needs: "overview",
    load: async () => (await import("../overview/OverviewScreen")).OverviewScreen,
  },
  schedules: {
    label: "Schedules",
    hint: "Jobs and heartbeats",
    icon: CalendarClock,
    keys: ["t"],
    inBar: true,
    needs: "cron.list",
    load: async () => (await import("../schedules/SchedulesScreen")).SchedulesScreen,
  },
  health: {
    label: "Health",
    hint: "Check-up, backups and export",
    icon: HeartPulse,
    keys: ["j"],
    inBar: true,
    needs: "doctor.check",
    load: async () => (await import("../health/HealthScreen")).HealthScreen,
  },
  settings: {
    label: "Settings",
    hint: "Models, keys, agents and behaviour",
    icon: Settings,
    keys: [","],
    inBar: true,
    load: async () => (await import("../settings/SettingsScreen")).SettingsScreen,
  },
  storage: {
    label: "Storage",
    hint: "Disk use, cleanup and removed chats",
    icon: HardDrive,
    keys: ["d"],
    needs: "storage.usage",
    load: async () => (await import("../storage/StorageScreen")).StorageScreen,
  },
  plugins: {
    label: "Plugins",
    hint: "Context engines, memory and MCP servers",
    icon: Puzzle,
    keys: [],
    needs: "plugins.list",
    load: async () => (await import("../plugins/PluginsScreen")).PluginsScreen,
  },
  codex: {
    label: "Codex",
    hint: "Its threads, and which runner answers",
    icon: Bot,
    keys: [],
    needs: "runners.list",
    load: async () => (await import("../codex/CodexScreen")).CodexScreen,
  },
  import: {
    label: "Import",
    hint: "Bring chats from OpenClaw",
    icon: Import,
    keys: ["o"],
    needs: "import.run",
    load: async () => (await import("../wizard/ImportScreen")).ImportScreen,
  },
  logs: {
    label: "Logs",
    hint: "What the gateway does, as it happens",
    icon: ScrollText,
    keys: [],
    needs: "logs.tail",
    load: async () => (await import("../logs/LogsScreen")).LogsScreen,
  },
} as const satisfies Record<string, PageEntry>;

export type PageId = keyof typeof PAGES;

export const PAGE_IDS = Object.keys(PAGES) as PageId[];

export const isPage = (name: string): name is PageId => name in PAGES;

export const pageEntry = (id: PageId): PageEntry => PAGES[id];
