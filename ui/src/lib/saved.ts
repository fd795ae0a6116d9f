// Storage can be full or switched off; values then last as long as the window.
const unsaved = new Map<string, string>();

/** Small things the window remembers across restarts. An absent value is "". */
export const saved = {
  get(name: string): string {
    try {
      return unsaved.get(name) ?? localStorage.getItem(`creel.${name}`) ?? "";
    } catch {
      return "";
    }
  },
  set(name: string, value: string) {
    try {
      if (value) localStorage.setItem(`creel.${name}`, value);
      else localStorage.removeItem(`creel.${name}`);
      unsaved.delete(name);
    } catch {
      unsaved.set(name, value);
    }
  },
  clear() {
    unsaved.clear();
    try {
      localStorage.clear();
    } catch {
      // Nothing was stored.
    }
  },
};
