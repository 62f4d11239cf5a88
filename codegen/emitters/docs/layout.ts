import type { OutputFile } from "../../../compiler/emit/index.js";
import type { Model } from "../../../compiler/model.js";
import { type Html, type HtmlContent, html, renderBadge } from "./html.js";

// `file:` is for browsers in which `'self'` matches no file URL.
const CONTENT_SECURITY_POLICY =
  "default-src 'none'; script-src 'self' file:; style-src 'self' file:; img-src 'self' file:; base-uri 'none'; form-action 'none'";

/** A page, as the navigation, the search and the lists of other pages show it. */
export interface PageEntry {
  /** Relative to the site's root. */
  readonly path: string;
  readonly title: string;
  /** The HTTP method, the effect, or the kind of page. */
  readonly tag: string;
  /** The color of `tag`. */
  readonly color?: string | undefined;
  /** Shown below the title, such as a route. */
  readonly detail: string;
  /** Further text that the search matches. */
  readonly keywords: string;
}

export function getSiteTitle({ server }: Model): string {
  return server?.name ?? "API";
}

/** Returns the URL of the page at `path`, relative to the page at `from`. */
export function getPageUrl(path: string, from: string): string {
  return (from.includes("/") ? "../" : "") + path.split("/").map(encodeURIComponent).join("/");
}

export function renderPageList(entries: readonly PageEntry[], from: string): HtmlContent {
  const items = entries.map(
    ({ path, title, tag, color, detail }) =>
      html`<li><a href="${getPageUrl(path, from)}">${color && renderBadge(tag, color)}<span><strong>${title}</strong> <small>${detail}</small></span></a></li>\n`,
  );
  return entries.length > 0 && html`<ul class="pages">${items}</ul>`;
}

export function renderHeading(title: string, parent?: { readonly title: string; readonly url: string }): Html {
  return html`${parent && html`<p class="parent"><a href="${parent.url}">${parent.title}</a></p>`}<h1>${title}</h1>\n`;
}

/** Lays out a page's text beside its examples. */
export function renderColumns(introduction: HtmlContent, examples: HtmlContent, details: HtmlContent): Html {
  return html`<div class="columns"><div class="introduction">${introduction}</div><div class="examples">${examples}</div><div class="details">${details}</div></div>`;
}

/** Renders a whole page. The script adds the groups to the navigation, so that no page grows with the API. */
export function renderPage(
  model: Model,
  { path, title }: Pick<PageEntry, "path" | "title">,
  content: HtmlContent,
): OutputFile {
  const siteTitle = getSiteTitle(model);
  const getUrl = (target: string): string => getPageUrl(target, path);
  const page = html`<!doctype html>
<html lang="en" data-root="${getUrl("")}" data-page="${path}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title === siteTitle ? `${title} reference` : `${title} · ${siteTitle}`}</title>
<link rel="icon" href="${getUrl("assets/icon.svg")}">
<link rel="stylesheet" href="${getUrl("assets/site.css")}">
<script src="${getUrl("assets/pages.js")}" defer></script>
<script src="${getUrl("assets/site.js")}"></script>
</head>
<body>
<header>
<a class="skip" href="#content">Skip to content</a>
<button id="menu" type="button" aria-expanded="false" aria-controls="navigation">Menu</button>
<a class="brand" href="${getUrl("index.html")}">${siteTitle}</a>${model.server && html`<span class="version">${model.server.version}</span>`}
<button id="open-search" type="button">Search <kbd aria-hidden="true">/</kbd></button>
<button id="theme" type="button" aria-label="Dark mode"></button>
</header>
<nav id="navigation" aria-label="Reference"><a href="${getUrl("index.html")}">Overview</a></nav>
<main id="content">
${content}
</main>
<dialog id="search" aria-label="Search">
<div><input type="search" aria-label="Search" placeholder="Search operations, routes and types" autocomplete="off"><button type="button">Close</button></div>
<p role="status"></p><ul class="pages"></ul>
</dialog>
</body>
</html>`;
  // `join` makes one flat string, where `+` would keep every piece for the garbage collector to copy.
  return { path, text: [page.text, ""].join("\n") };
}
