import { CodeViewer } from "../editor/viewer.js";
import { createButton, createElement, formatLocaleCount, setOptions } from "../ui/dom.js";
import type { GroupSelection, PromptFormat, TokenCount } from "../worker/prompts.js";
import { createExportButtons, type OutputView, type OutputViewHost, showContentOrPlaceholder } from "./view.js";

const FORMAT_DETAILS: Readonly<Record<PromptFormat, readonly [name: string, contents: string, path: string]>> = {
  tier1: ["Tier 1", "the groups", "tier-1.txt"],
  tier2: ["Tier 2", "inputs and outputs", "tier-2.txt"],
  tier3: ["Tier 3", "docs and examples", "tier-3.txt"],
  mcp: ["MCP JSON", "inputs only", "mcp-tools.json"],
  mcpWithOutputs: ["MCP JSON", "inputs and outputs", "mcp-tools.json"],
};
const FORMATS = Object.keys(FORMAT_DETAILS) as PromptFormat[];
const CAPTION = "Tokens by the o200k_base tokenizer, with JSON counted without whitespace.";

/** The "What the model sees" tab: the three tiers and the equivalent MCP JSON, with token counts. */
export class PromptView implements OutputView {
  readonly dom: HTMLElement = createElement("div", { class: "view" });
  private readonly viewer = new CodeViewer("What the model sees");
  private readonly groupSelect = createElement("select", { "aria-label": "Group" });
  private readonly caption = createElement("p", {}, CAPTION);
  private readonly rows = new Map(FORMATS.map((format) => [format, this.createRow(format)]));
  private readonly content: HTMLElement[];
  private format: PromptFormat = "tier2";
  private groupSelection: GroupSelection;
  private displayedContent = new Blob();
  /** The text, group and document id that the displayed counts belong to. */
  private countsKey: readonly unknown[] = [];

  constructor(private readonly host: OutputViewHost) {
    const buttons = createExportButtons(() => ({
      path: FORMAT_DETAILS[this.format][2],
      content: this.displayedContent,
    }));
    this.groupSelect.addEventListener("change", () => {
      this.groupSelection = this.groupSelect.selectedIndex === 0 ? null : this.groupSelect.value;
      void this.refresh();
    });
    this.content = [
      createElement(
        "div",
        { class: "toolbar" },
        this.groupSelect,
        createElement("p", {}, "What each form costs in a context window"),
        ...buttons,
      ),
      createElement("div", { class: "token-counts" }, ...this.rows.values(), this.caption),
      this.viewer.dom,
    ];
  }

  async refresh(): Promise<void> {
    const { format, groupSelection, groupSelect, host } = this;
    for (const [key, row] of this.rows) row.ariaPressed = String(key === format);
    const preview = await host.fetchOutput("prompt", format, groupSelection);
    if (preview === undefined || format !== this.format || groupSelection !== this.groupSelection) return;
    const { content, group, omitted } = preview;
    showContentOrPlaceholder(this.dom, preview.groups.length === 0, this.content);
    if (preview.groups.length === 0) return;
    setOptions(groupSelect, [["", "All groups"], ...preview.groups.map((name): [string, string] => [name, name])]);
    groupSelect.selectedIndex = group === undefined ? 0 : preview.groups.indexOf(group) + 1;
    this.displayedContent = content;
    this.caption.textContent =
      omitted > 0 ? `${CAPTION} Past 4 MB, the list leaves out ${formatLocaleCount(omitted, "tool")}.` : CAPTION;
    const { files, documentId } = host.getSnapshot();
    void this.viewer.show(content, format.startsWith("mcp") ? "json" : "tier", `${documentId} ${format} ${group}`);

    if (this.countsKey[0] === files && this.countsKey[1] === group) return;
    if (this.countsKey[1] !== group || this.countsKey[2] !== documentId) this.showCounts(undefined);
    const counts = await host.fetchOutput("tokens", groupSelection);
    if (counts === undefined || groupSelection !== this.groupSelection) return;
    this.countsKey = [files, group, documentId];
    this.showCounts(counts);
  }

  private createRow(format: PromptFormat): HTMLElement {
    const [name, contents] = FORMAT_DETAILS[format];
    const selectFormat = (): Promise<void> => {
      this.format = format;
      return this.refresh();
    };
    return createButton(
      { class: format.startsWith("mcp") ? "token-row baseline" : "token-row" },
      selectFormat,
      createElement("b", {}, name),
      createElement("small", {}, ` ${contents} `),
      createElement("span", { class: "meter" }),
      createElement("span", { class: "count" }, "…"),
    );
  }

  private showCounts(counts: Record<PromptFormat, TokenCount> | undefined): void {
    const maxTokens = Math.max(1, ...Object.values(counts ?? {}).map(({ tokens }) => tokens));
    for (const [format, row] of this.rows) {
      const count = counts?.[format];
      row.style.setProperty("--meter-width", `${(100 * (count?.tokens ?? 0)) / maxTokens}%`);
      const countText = count && `${count.isPartial ? "over " : ""}${formatLocaleCount(count.tokens, "token")}`;
      (row.lastChild as HTMLElement).textContent = countText ?? "…";
    }
    if (counts === undefined) this.countsKey = [];
  }
}
