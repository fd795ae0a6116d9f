import { startTransition, useEffect, useMemo, useState } from "react";

/** Plain at first: the grammars are read only once some code names its language. */
export function Code({ language, text }: { language?: string; text: string }) {
  const [colours, setColours] = useState<typeof import("./highlight")>();
  useEffect(() => {
    if (!language) return;
    // Without them the code is still there to read.
    import("./highlight").then((loaded) => startTransition(() => setColours(loaded))).catch(() => {});
  }, [language]);
  const drawn = useMemo(
    () => (language && colours ? colours.highlight(language, text) : text),
    [colours, language, text],
  );
  return <code>{drawn}</code>;
}
