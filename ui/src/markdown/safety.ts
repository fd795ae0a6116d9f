import type { Options } from "react-markdown";
import rehypeSanitize, { defaultSchema } from "rehype-sanitize";
import remarkBreaks from "remark-breaks";
import remarkGfm from "remark-gfm";
import type { Processor } from "unified";

// These constructs would swallow text such as `<tag>` or `[note]: see below`. Unparsed, they stay visible.
const UNPARSED = [
  "htmlFlow",
  "htmlText",
  "definition",
  "gfmFootnoteDefinition",
  "gfmFootnoteCall",
  "gfmPotentialFootnoteCall",
];

function keepAsText(this: Processor) {
  const data = this.data() as { micromarkExtensions?: unknown[] };
  data.micromarkExtensions = [...(data.micromarkExtensions ?? []), { disable: { null: UNPARSED } }];
}

/** Addresses pass through untouched, because `Link` and `Picture` show those they refuse as text. */
export const PIPELINE: Options = {
  remarkPlugins: [[remarkGfm, { singleTilde: false }], remarkBreaks, keepAsText],
  rehypePlugins: [[rehypeSanitize, { ...defaultSchema, protocols: {} }]],
  urlTransform: (url) => url,
};

export const isOpenable = (url: string) => /^(https?:\/\/|mailto:)/i.test(url);

export const isInlineImage = (url: string) => /^data:image\/(png|jpe?g|gif|webp|avif|bmp);base64,/i.test(url);
