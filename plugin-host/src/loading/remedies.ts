import { isBuiltin } from "node:module";
import { messageOf } from "../values";

/** Says what to do about the usual reasons why a sound plugin does not load. */
export function withRemedy(error: unknown, root: string): unknown {
  const message = messageOf(error);
  const remedy = remedyFor(message, root);
  return remedy ? new Error(`${remedy} (${message.split("\n")[0]})`, { cause: error }) : error;
}

function remedyFor(message: string, root: string): string | undefined {
  // Plugins fall back to this add-on where Node has no SQLite.
  if (/node:sqlite|better_sqlite3\.node/.test(message) && !isBuiltin("node:sqlite")) {
    return `This plugin needs SQLite, which Node ${process.versions.node} lacks. Install Node 22.13 or newer.`;
  }
  if (
    /bindings file|\.node\b.*(not found|NODE_MODULE_VERSION)|Cannot find module .*\.node'/is.test(message)
  ) {
    return `This plugin needs a native add-on that is not built, since installing runs no scripts. If you trust it, run \`npm rebuild\` in ${root}.`;
  }
  if (/Cannot find (module|package) '[@\w]/.test(message)) {
    return `A package that this plugin needs is missing. Run \`npm install\` in ${root}.`;
  }
  return undefined;
}
