/** Controls, bidi and zero-width marks, and every blank but the space and the line feed. */
const UNSEEN = /((?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

export type Piece = { text: string; isCode: boolean };

const codeOf = (character: string) =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;

/** Splits text so that whatever could hide or reorder a part of it is named by its code. */
export function visiblePieces(text: string): Piece[] {
  return text
    .split(UNSEEN)
    .map((part, index) => (index % 2 ? { text: codeOf(part), isCode: true } : { text: part, isCode: false }))
    .filter((piece) => piece.text);
}
