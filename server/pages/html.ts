import { createHtmlTag, type HtmlTag } from "../../runtime/html.js";

export { Html, type HtmlContent } from "../../runtime/html.js";

/**
 * Control, format and other invisible characters, including bidirectional overrides. The exceptions are the line feed,
 * and a zero-width non-joiner between Arabic letters, where it is visible and Persian spelling requires it.
 */
const INVISIBLE_CHARACTERS =
  /(?!\n|(?<=\p{Script=Arabic})\u200c\p{Script=Arabic})[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** The tag of the server's pages, in which a value's invisible characters are shown as escapes. */
export const html: HtmlTag = createHtmlTag((value) => escapeInvisibleCharacters(String(value)));

/** Replaces invisible characters with `\uXXXX` escapes. */
export function escapeInvisibleCharacters(text: string): string {
  return text.replace(INVISIBLE_CHARACTERS, (character) =>
    character
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );
}
