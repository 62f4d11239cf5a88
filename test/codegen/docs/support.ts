export const HOSTILE_TEXT = `<script>alert(1)</script> <img src="https://example.com/a.png"> ![chart](https://example.com/b.png) [run](javascript:alert(1)) **bold**`;

const decodeHtml = (markup: string) =>
  markup
    .replace(/<[^>]*>/g, "")
    .replace(/&(?:#(\d+)|(lt|gt|quot|amp));/g, (_match, code, name) =>
      code ? String.fromCharCode(code) : { lt: "<", gt: ">", quot: '"', amp: "&" }[name],
    );

/** Returns the text of a page's `main` element. */
export const getPageText = (page: string) =>
  decodeHtml(page.replace(/.*<main[^>]*>|<\/main>.*/gs, "").replace(/<\/(dt|dd|p|li|div)>/g, " ")).replace(/\s+/g, " ");

/** Returns the code of the first sample with this label. */
export const getSample = (page: string, label: string) =>
  decodeHtml(new RegExp(`data-label="${label}">(.*?)</pre>`, "s").exec(page)?.[1] ?? "");
