export const SITE_ICON: string = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" fill="#4f46e5"/><path d="m13 10-6 6 6 6m6-12 6 6-6 6" fill="none" stroke="#fff" stroke-width="3" stroke-linecap="round" stroke-linejoin="round"/></svg>\n`;

const DARK_COLORS = `color-scheme: dark;
  --background: #0e1117; --surface: #161b24; --border: #2a313d; --text: #e4e8ef; --muted: #a0aaba; --accent: #a5b0ff;
  --green: #6fdca0; --blue: #86bcff; --red: #ff9d9d; --purple: #d3adff; --amber: #f5c56b;`;

/** assets/site.css */
export const SITE_STYLES: string = `:root {
  --background: #fff; --surface: #f6f7f9; --border: #e2e5eb; --text: #1a2030; --muted: #545e70; --accent: #4338ca;
  --green: #0b6535; --blue: #1452b0; --red: #ab1a1a; --purple: #6d28b8; --amber: #824b00;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace;
  --header: 3.5rem; --sidebar: 18rem;
}
:root[data-theme="dark"] { ${DARK_COLORS} }
@media (prefers-color-scheme: dark) { :root:not([data-theme="light"]) { ${DARK_COLORS} } }

* { box-sizing: border-box; }
html { scroll-padding-top: 5rem; -webkit-text-size-adjust: 100%; }
body { margin: 0; background: var(--background); color: var(--text); overflow-wrap: anywhere;
  font: 0.9375rem/1.6 system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif; }
a { color: var(--accent); text-underline-offset: 0.2em; }
button, input { font: inherit; color: inherit; }
button { background: none; border: 0; border-radius: 6px; cursor: pointer; white-space: nowrap; }
summary { cursor: pointer; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -1px; }
code, pre, kbd, .type { font-family: var(--mono); font-size: 0.8125rem; }
h1 { margin: 0 0 0.75rem; font-size: 1.875rem; line-height: 1.25; letter-spacing: -0.02em; }
h2 { margin: 2.25rem 0 0.75rem; font-size: 1.125rem; }
p { margin: 0.5rem 0; }

header { position: sticky; top: 0; z-index: 2; display: flex; align-items: center; gap: 0.75rem; height: var(--header);
  padding: 0 1.5rem; background: var(--background); border-bottom: 1px solid var(--border); }
html:not(.scripted) header button, #menu { display: none; }
.skip { position: absolute; top: -4rem; padding: 0.5rem; background: var(--background); }
.skip:focus { top: 0.5rem; }
.brand { overflow: hidden; color: inherit; font-size: 1.0625rem; font-weight: 700; text-decoration: none; text-overflow: ellipsis; white-space: nowrap; }
.version { padding: 0 0.5rem; border: 1px solid var(--border); border-radius: 1rem; color: var(--muted); font-size: 0.75rem; white-space: nowrap; }
#open-search, #menu { padding: 0.3rem 0.75rem; border: 1px solid var(--border); background: var(--surface); color: var(--muted); }
#open-search { width: 17rem; margin-left: auto; text-align: left; }
kbd { float: right; padding: 0 0.4rem; border: 1px solid var(--border); border-radius: 4px; }
#theme { flex: none; padding: 0.5rem; }
#theme::before { content: ""; display: block; width: 1.125rem; height: 1.125rem; border: 2px solid var(--muted); border-radius: 50%;
  box-sizing: border-box; background: linear-gradient(90deg, var(--muted) 50%, transparent 50%); }

nav { position: fixed; top: var(--header); bottom: 0; width: var(--sidebar); padding: 1.25rem 0.75rem 3rem; overflow-y: auto;
  background: var(--background); border-right: 1px solid var(--border); font-size: 0.875rem; scrollbar-width: thin; }
nav a, nav summary { display: flex; align-items: center; justify-content: space-between; gap: 0.5rem; padding: 0.3rem 0.75rem;
  border-radius: 6px; color: var(--muted); line-height: 1.4; text-decoration: none; }
nav summary, nav > a { margin-top: 0.25rem; color: var(--text); font-weight: 600; }
nav summary::-webkit-details-marker { display: none; }
nav summary::after { content: ""; flex: none; width: 0.4rem; height: 0.4rem; border: solid var(--muted); border-width: 0 1.5px 1.5px 0; rotate: -45deg; }
nav [open] summary::after { rotate: 45deg; }
nav details div { margin: 0.125rem 0 0.75rem 0.75rem; padding-left: 0.25rem; border-left: 1px solid var(--border); }
nav a:hover, nav summary:hover, nav [aria-current] { background: var(--surface); }
nav a[aria-current] { color: var(--accent); font-weight: 600; }
nav .badge { padding: 0; background: none; font-size: 0.625rem; }

main { max-width: 86rem; margin-left: var(--sidebar); padding: 2.25rem 3rem 5rem; }
.article { max-width: 48rem; }
.parent { margin: 0 0 0.25rem; font-size: 0.875rem; font-weight: 600; }
.parent a, .type a { text-decoration-color: color-mix(in srgb, currentColor 35%, transparent); }
.route { display: flex; align-items: center; gap: 0.625rem; margin: 0 0 1rem; }
.route code { font-size: 0.875rem; }
.badge { flex: none; display: inline-block; padding: 0.05rem 0.45rem; border-radius: 5px; font: 700 0.75rem/1.6 var(--mono);
  background: color-mix(in srgb, currentColor 11%, transparent); white-space: nowrap; }
.gray { color: var(--muted); } .green { color: var(--green); } .blue { color: var(--blue); }
.red { color: var(--red); } .purple { color: var(--purple); } .amber { color: var(--amber); }
.notice { margin: 1rem 0; padding: 0.25rem 1rem; border-left: 3px solid var(--amber); background: var(--surface); }

.facts { margin: 1.25rem 0; border: 1px solid var(--border); border-radius: 10px; font-size: 0.875rem; }
.facts > div { display: grid; grid-template-columns: 8.5rem minmax(0, 1fr); padding: 0.5rem 1rem; }
.facts > div + div { border-top: 1px solid var(--border); }
.facts dt { color: var(--muted); }
.facts dd { margin: 0; }
.prose code, .facts code, .constraints code { padding: 0.05rem 0.3rem; border-radius: 4px; background: var(--surface); color: var(--text); }
.prose pre { padding: 0.75rem; border-radius: 8px; background: var(--surface); white-space: pre-wrap; }
.prose pre code { padding: 0; }
.prose table { border-collapse: collapse; }
.prose th, .prose td { padding: 0.25rem 0.5rem; border: 1px solid var(--border); text-align: left; }

.fields, .pages { margin: 0.75rem 0 0; padding: 0; list-style: none; }
.fields > li { padding: 0.8rem 0; border-top: 1px solid var(--border); font-size: 0.875rem; }
.fields p { margin: 0.3rem 0 0; }
.field { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0.125rem 0.625rem; }
.name { font-size: 0.875rem; font-weight: 700; }
.type, .location, .constraints { color: var(--muted); }
.location, .required { font-size: 0.75rem; }
.location { font-style: italic; }
.required { color: var(--amber); font-weight: 600; }
.constraints { font-size: 0.8125rem; }
.constraints > span { margin-right: 0.5rem; }
main details { margin-top: 0.5rem; padding: 0 0.75rem; border: 1px solid var(--border); border-radius: 8px; }
main details:not([open]) { width: fit-content; }
main summary { padding: 0.2rem 0; color: var(--muted); font-size: 0.8125rem; }
main details .fields { margin-top: 0.25rem; }
main details > p:last-child { padding-bottom: 0.5rem; }
.pages li { border-top: 1px solid var(--border); }
.pages a { display: flex; align-items: baseline; gap: 0.75rem; padding: 0.625rem 0.5rem; color: inherit; text-decoration: none; }
.pages a:hover, .pages a:focus { background: var(--surface); }
.pages .badge { min-width: 4rem; text-align: center; }
.pages strong { font-weight: 600; }
.pages small { display: block; color: var(--muted); font-size: 0.8125rem; }

.samples { margin-bottom: 1rem; overflow: hidden; border: 1px solid #2a313d; border-radius: 10px; background: #151a24; color: #e4e8ef; color-scheme: dark; }
.samples :focus-visible { outline-color: #a5b0ff; outline-offset: -2px; }
.bar { display: flex; align-items: center; gap: 0.125rem; min-height: 2.5rem; padding: 0 0.5rem 0 1rem; background: #1f2633; font-size: 0.8125rem; }
.bar h3 { margin: 0 auto 0 0; font-size: inherit; font-weight: 600; white-space: nowrap; }
.bar button { padding: 0.2rem 0.5rem; color: #b4bdcc; }
.bar button:hover, .bar [aria-pressed="true"] { background: #364055; color: #fff; }
.sample pre { max-height: 28rem; margin: 0; padding: 0.875rem 1rem; overflow: auto; line-height: 1.55; scrollbar-width: thin; }
html:not(.scripted) .sample::before { content: attr(data-label); display: block; padding: 0.5rem 1rem 0; font-weight: 600; }
.key { color: #9ccaff; } .string { color: #9fe0b4; } .literal { color: #f5c56b; } .keyword { color: #d3adff; }

dialog { width: min(40rem, 100vw - 1.5rem); max-width: none; max-height: 76vh; margin: 9vh auto; padding: 0; border: 1px solid var(--border);
  border-radius: 12px; background: var(--background); color: inherit; box-shadow: 0 1.5rem 4rem #0005; }
dialog::backdrop { background: #0b0e1499; }
dialog > div { position: sticky; top: 0; display: flex; gap: 0.5rem; padding: 0.75rem; background: var(--background); }
dialog input { flex: 1; min-width: 0; padding: 0.5rem 0.75rem; border: 1px solid var(--border); border-radius: 8px; background: var(--surface); font-size: 1rem; }
dialog input::placeholder, dialog button, dialog p { color: var(--muted); }
dialog p { margin: 0 1rem; font-size: 0.8125rem; }
dialog .pages { margin: 0; }
dialog .pages a { padding-inline: 1rem; }

@media (min-width: 75rem) {
  .columns { display: grid; grid-template: auto 1fr / minmax(0, 1fr) minmax(0, 1fr); column-gap: 3rem; }
  .examples { grid-area: 1 / 2 / 3; }
  .examples > section:only-child { position: sticky; top: calc(var(--header) + 1rem); }
  .examples > section:first-child h2, .introduction:empty ~ .details > section:first-child h2 { margin-top: 0; }
}
@media (max-width: 55rem) {
  header { gap: 0.5rem; padding: 0 1rem; }
  main { margin: 0; padding: 1.5rem 1rem 4rem; }
  h1 { font-size: 1.5rem; }
  nav, kbd, .version, .menu-open main { display: none; }
  #menu, .menu-open nav { display: block; }
  nav, #open-search { width: auto; }
  nav { inset-inline: 0; }
  nav a, nav summary { padding-block: 0.6rem; }
  .facts > div { grid-template-columns: 7.5rem minmax(0, 1fr); padding-inline: 0.75rem; }
  main details { padding: 0 0.5rem; }
}
@media print {
  header, nav { display: none; }
  main { margin: 0; }
}
`;
