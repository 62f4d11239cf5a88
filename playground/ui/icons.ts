import { createButton, createElement } from "./dom.js";

/** SVG path data for a 16 by 16 view box. */
const ICON_PATHS = {
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  upload: "M8 11V3M4.5 6 8 2.5 11.5 6M2.5 13.5h11",
  format: "M2.5 3h11M6 6.3h7.5M6 9.7h5M2.5 13h8",
  share: "M6.5 9.5l3-3M7 4.5l1.2-1.2a3.2 3.2 0 0 1 4.5 4.5L11.5 9M9 11.5l-1.2 1.2a3.2 3.2 0 0 1-4.5-4.5L4.5 7",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 4.5h3M8 7h4.5M8 9.5h4.5M8 12h3",
  help: "M8 1.7a6.3 6.3 0 1 0 0 12.6A6.3 6.3 0 0 0 8 1.7M6.2 6.3a1.8 1.8 0 1 1 2.7 1.6c-.6.3-.9.6-.9 1.2M8 11.4v.1",
  add: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  rename: "M2.5 13.5l.7-3.2 7.8-7.8 2.5 2.5-7.8 7.8zM9.5 4l2.5 2.5",
  remove: "M3 4.5h10M6.5 2.5h3M4.5 4.5l.5 9h6l.5-9",
  play: "M5 3v10l8-5z",
  error: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M6 6l4 4M10 6l-4 4",
  warning: "M8 2.3l6.2 11H1.8zM8 6.7v2.8M8 11.3v.1",
  ok: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M5.5 8.2l1.8 1.8 3.2-3.7",
};
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

export type IconName = keyof typeof ICON_PATHS;

export function createIcon(name: IconName): SVGElement {
  const svg = document.createElementNS(SVG_NAMESPACE, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG_NAMESPACE, "path")).setAttribute("d", ICON_PATHS[name]);
  return svg;
}

export function createIconButton(name: IconName, label: string, onClick: () => unknown): HTMLButtonElement {
  return createButton({ "aria-label": label, title: label, class: "icon-button" }, onClick, createIcon(name));
}

/** Creates a button with an icon and a label. Narrow screens hide the label. */
export function createLabelledButton(
  name: IconName,
  label: string,
  title: string,
  onClick: () => unknown,
): HTMLButtonElement {
  return createButton(
    { "aria-label": label, title },
    onClick,
    createIcon(name),
    createElement("span", { class: "label" }, label),
  );
}
