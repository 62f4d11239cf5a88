export type ElementChild = Node | string | false | undefined;

/** Creates an element. String children become text nodes, never HTML. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: ElementChild[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  setChildren(element, ...children);
  return element;
}

export function setChildren(parent: Element, ...children: ElementChild[]): void {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

export function createButton(
  attributes: Record<string, string>,
  onClick: () => unknown,
  ...children: ElementChild[]
): HTMLButtonElement {
  const element = createElement("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", () => onClick());
  return element;
}

export function getElementById(id: string): HTMLElement {
  return document.getElementById(id) as HTMLElement;
}

/** Replaces the options only if their values differ, since replacing them closes an open dropdown. */
export function setOptions(select: HTMLSelectElement, options: readonly [value: string, label: string][]): void {
  const isUnchanged =
    select.length === options.length && options.every(([value], index) => select.item(index)?.value === value);
  if (isUnchanged) return;
  select.replaceChildren();
  for (const [value, label] of options) select.append(new Option(label, value));
}

/** Renders the backticked parts of `text` as `<code>` elements. */
export function renderInlineCode(text: string): ElementChild[] {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 0 ? part : createElement("code", {}, part)));
}

/** Formats a count with thousands separators and a pluralized noun, as in `1,200 tokens`. */
export function formatLocaleCount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Returns the index of the tab that `key` selects among `count` tabs, or undefined if it selects none. */
export function getTabIndexForKey(key: string, currentIndex: number, count: number): number | undefined {
  const index = { ArrowLeft: currentIndex - 1, ArrowRight: currentIndex + 1, Home: 0, End: -1 }[key];
  return index === undefined ? undefined : (index + count) % count;
}

/** Whether `event` is Ctrl, or Command, with the lowercase letter `key` and no other modifier. */
export function isShortcut(event: KeyboardEvent, key: string): boolean {
  return (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey && event.key.toLowerCase() === key;
}
