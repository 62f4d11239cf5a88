/** Trusted markup, which an `HtmlTag` inserts without escaping. */
export class Html {
  constructor(readonly text: string) {}
}

/** A string or a number is escaped. False and undefined are omitted. */
export type HtmlContent = Html | string | number | false | undefined | readonly HtmlContent[];

/** A template tag that escapes every interpolated value except `Html`. Attribute values must be quoted. */
export type HtmlTag = (parts: TemplateStringsArray, ...values: readonly HtmlContent[]) => Html;

/** @param formatText - Converts each string or number to the text that is then escaped. */
export function createHtmlTag(formatText: (value: string | number) => string = String): HtmlTag {
  function toMarkup(content: HtmlContent): string {
    if (content instanceof Html) return content.text;
    if (content === undefined || content === false) return "";
    if (Array.isArray(content)) return content.map(toMarkup).join("");
    return formatText(content as string | number).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
  }
  return (parts, ...values) => new Html(parts.reduce((text, part, index) => text + toMarkup(values[index - 1]) + part));
}
