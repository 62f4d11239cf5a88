/** assets/site.js: the theme, the navigation, the search and the tabs. Each page is readable without it. */
export const SITE_SCRIPT: string = String.raw`"use strict";
const page = document.documentElement;
const MAX_RESULTS = 40;

// Storage throws if the browser blocks it, and the settings then last for one page.
function readSetting(name) {
  try { return localStorage.getItem("bsig-docs-" + name); } catch { return null; }
}
function writeSetting(name, value) {
  try { localStorage.setItem("bsig-docs-" + name, value); } catch {}
}

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function createLink({ path }, ...children) {
  const href = page.dataset.root + path.split("/").map(encodeURIComponent).join("/");
  const link = createElement("a", { href }, ...children);
  if (path === page.dataset.page) link.setAttribute("aria-current", "page");
  return link;
}

function createBadge({ tag, color = "gray" }) {
  return createElement("span", { className: "badge " + color }, tag);
}

function setUpTheme() {
  const button = document.getElementById("theme");
  const isDark = () => page.dataset.theme ? page.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  button.setAttribute("aria-pressed", isDark());
  button.onclick = () => {
    page.dataset.theme = isDark() ? "light" : "dark";
    writeSetting("theme", page.dataset.theme);
    button.setAttribute("aria-pressed", isDark());
  };
}

function setUpNavigation(sections) {
  const navigation = document.getElementById("navigation");
  if (page.dataset.page === "index.html") navigation.firstChild.setAttribute("aria-current", "page");
  const isSmall = sections.reduce((count, { pages }) => count + pages.length, 0) <= 40;
  for (const section of sections) {
    const details = createElement("details", {}, createElement("summary", {}, section.title));
    const addLinks = () => {
      if (details.children.length > 1) return;
      const links = createElement("div", {});
      if (section.tag === "group") links.append(createLink(section, "Summary"));
      for (const entry of section.pages)
        links.append(createLink(entry, createElement("span", {}, entry.title), entry.color ? createBadge(entry) : ""));
      details.append(links);
    };
    details.ontoggle = addLinks;
    details.open = isSmall || [section, ...section.pages].some(({ path }) => path === page.dataset.page);
    if (details.open) addLinks();
    navigation.append(details);
  }
  const revealCurrentLink = () => {
    const top = navigation.querySelector("[aria-current]")?.offsetTop ?? 0;
    if (top > navigation.clientHeight - 80) navigation.scrollTop = top - navigation.clientHeight / 2;
  };
  revealCurrentLink();
  const menu = document.getElementById("menu");
  menu.onclick = () => {
    menu.setAttribute("aria-expanded", page.classList.toggle("menu-open"));
    revealCurrentLink();
  };
}

function normalizeText(text) {
  return " " + text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().split(/[^\p{L}\p{N}]+/u).filter(Boolean).join(" ") + " ";
}

// Every word must match. A match counts most in the title, and more as a whole word than as a part of one.
function scoreEntry(fields, words) {
  let total = 0;
  for (const word of words) {
    const scores = fields.map((text, index) => {
      const score = text.includes(" " + word + " ") ? 4 : text.includes(" " + word) ? 3 : text.replaceAll(" ", "").includes(word) ? 1 : 0;
      return score * [4, 3, 1][index];
    });
    if (Math.max(...scores) === 0) return 0;
    total += Math.max(...scores);
  }
  return total + 1 / (fields[0].length + fields[1].length);
}

function setUpSearch(sections) {
  const dialog = document.getElementById("search");
  const [input, close, status, list] = dialog.querySelectorAll("input, button, p, ul");
  let index;
  input.oninput = () => {
    index ??= sections.flatMap((section) => [section, ...section.pages]).map((entry) => {
      const route = entry.color ? entry.tag + " " + entry.detail : "";
      return { entry, fields: [entry.title, route, entry.keywords + " " + entry.detail].map(normalizeText) };
    });
    const words = normalizeText(input.value).split(" ").filter(Boolean);
    const matches = words.length === 0 ? [] : index
      .map(({ entry, fields }) => ({ entry, score: scoreEntry(fields, words) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score);
    status.textContent = words.length === 0 ? "" : matches.length + (matches.length === 1 ? " result" : " results");
    list.replaceChildren(...matches.slice(0, MAX_RESULTS).map(({ entry }) => {
      const text = createElement("span", {}, createElement("strong", {}, entry.title), " ", createElement("small", {}, entry.detail));
      return createElement("li", {}, createLink(entry, createBadge(entry), text));
    }));
  };
  dialog.onkeydown = (event) => {
    const targets = [input, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) targets[targets.indexOf(document.activeElement) + step]?.focus();
    else if (event.key === "Enter" && event.target === input && !event.isComposing) targets[1]?.click();
    else if (event.key === "Escape") dialog.close();
    else return;
    event.preventDefault();
  };
  dialog.onclick = ({ target }) => {
    if (target === dialog || target === close) dialog.close();
  };
  document.getElementById("open-search").onclick = () => dialog.showModal();
  document.addEventListener("keydown", (event) => {
    if (dialog.open || !(event.key === "/" || (event.key === "k" && (event.ctrlKey || event.metaKey)))) return;
    event.preventDefault();
    dialog.showModal();
  });
}

function setUpSamples() {
  const selectors = Array.from(document.querySelectorAll(".samples"), (container) => {
    const samples = [...container.querySelectorAll(".sample")];
    const labels = samples.map(({ dataset }) => dataset.label);
    const tabs = samples.length === 1 ? [] : labels.map((label) => createElement("button", { type: "button", onclick() {
      writeSetting("language", label);
      for (const select of selectors) select(label);
    } }, label));
    const copy = createElement("button", { type: "button", className: "copy", async onclick() {
      await navigator.clipboard.writeText(samples.find(({ hidden }) => !hidden).textContent);
      copy.textContent = "Copied";
      setTimeout(() => { copy.textContent = "Copy"; }, 1500);
    } }, "Copy");
    container.firstChild.append(...tabs, navigator.clipboard ? copy : "");
    return (label) => samples.forEach((sample, index) => {
      sample.hidden = index !== Math.max(0, labels.indexOf(label));
      tabs[index]?.setAttribute("aria-pressed", !sample.hidden);
    });
  });
  for (const select of selectors) select(readSetting("language"));
}

// This runs before the first paint, so that the page does not flash in the other theme.
page.classList.add("scripted");
page.dataset.theme = readSetting("theme") ?? "";
document.addEventListener("DOMContentLoaded", () => {
  setUpTheme();
  setUpSamples();
  setUpNavigation(window.referenceSections);
  setUpSearch(window.referenceSections);
});
`;
