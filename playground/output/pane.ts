import type { SourceEditor } from "../editor/source-editor.js";
import type { DraftManager } from "../page/draft-manager.js";
import { createButton, getElementById, getTabIndexForKey, setChildren } from "../ui/dom.js";
import { createIcon } from "../ui/icons.js";
import { getPreference, setPreference } from "../ui/preferences.js";
import type { SourceSnapshot, WorkerClient } from "../worker/client.js";
import type { WorkerMethods } from "../worker/methods.js";
import type { ModelOutput } from "../worker/program.js";
import { FilesView } from "./files-view.js";
import { PromptView } from "./prompt-view.js";
import { TryView } from "./try-view.js";
import type { OutputView, OutputViewHost } from "./view.js";

const TABS: Readonly<Record<string, (host: OutputViewHost) => OutputView>> = {
  "JSON Schema": (host) => new FilesView(host, "schema", "The named types, as JSON Schema 2020-12"),
  OpenAPI: (host) => new FilesView(host, "openapi", "Every operation, as OpenAPI 3.1"),
  Descriptors: (host) => new FilesView(host, "descriptors", "What a server publishes for agents"),
  Client: (host) => new FilesView(host, "client", "A typed client"),
  Server: (host) => new FilesView(host, "server", "Handler types, and the contract that guards them"),
  "What the model sees": (host) => new PromptView(host),
  "Try it": (host) => new TryView(host),
};
const TAB_NAMES = Object.keys(TABS);

/** The tabbed output pane. Only the selected tab's output is computed. */
export class OutputPane implements OutputViewHost {
  private readonly views = new Map<string, { view: OutputView; documentId: number | undefined }>();
  private readonly tabs: HTMLElement[];
  private selectedTab = "";
  private pendingCount = 0;

  constructor(
    private readonly editor: SourceEditor,
    private readonly drafts: DraftManager,
    private readonly worker: WorkerClient,
  ) {
    this.tabs = TAB_NAMES.map((name, index) =>
      createButton(
        { role: "tab", id: `tab-${index}`, "aria-controls": "output" },
        () => this.handleTabChoice(name),
        name,
      ),
    );
    getElementById("tabs").append(...this.tabs);
    getElementById("tabs").addEventListener("keydown", (event) => this.handleTabKey(event));
    this.selectTab(TAB_NAMES.find((name) => name === getPreference("tab")) ?? (TAB_NAMES[0] as string));
    editor.onIdle.add(() => this.refresh());
    const notifyViews = (): void => {
      for (const { view } of this.views.values()) view.handleSourceChange?.();
    };
    editor.onEdit.add(notifyViews);
    editor.onOpen.add(notifyViews);
  }

  /** Called when the pane becomes visible, since a hidden tab bar cannot be scrolled. */
  handleShown(): void {
    this.revealTab();
    this.refresh();
  }

  refresh(): void {
    if (getElementById("output").offsetWidth > 0) void this.views.get(this.selectedTab)?.view.refresh();
  }

  getSnapshot(): SourceSnapshot {
    return this.editor.getSnapshot();
  }

  getDraftId(): string {
    return this.drafts.id;
  }

  readonly fetchOutput = (async (method: keyof WorkerMethods, ...args: []): Promise<unknown> => {
    const { selectedTab } = this;
    const snapshot = this.getSnapshot();
    const output = (await this.trackBusy(this.worker.request(snapshot, method, ...args))) as
      | ModelOutput<unknown>
      | undefined;
    const isRelevant = method === "run" || (selectedTab === this.selectedTab && this.editor.isCurrent(snapshot));
    const entry = this.views.get(selectedTab);
    if (output === undefined || entry === undefined || !isRelevant) return undefined;
    if (output.value !== undefined) entry.documentId = snapshot.documentId;
    if (selectedTab === this.selectedTab)
      this.updateStaleNotice(output.isStale, entry.documentId === snapshot.documentId);
    return output.value;
  }) as OutputViewHost["fetchOutput"];

  resolveApproval(isApproved: boolean): ReturnType<OutputViewHost["resolveApproval"]> {
    return this.trackBusy(this.worker.request(this.getSnapshot(), "resolveApproval", isApproved));
  }

  private async trackBusy<Result>(request: Promise<Result>): Promise<Result> {
    this.pendingCount++;
    getElementById("output").ariaBusy = "true";
    try {
      return await request;
    } finally {
      getElementById("output").ariaBusy = String(--this.pendingCount > 0);
    }
  }

  /** Shows or clears the stale notice, and hides output that belongs to a different document. */
  private updateStaleNotice(isStale: boolean, hasOutput: boolean): void {
    const text = hasOutput
      ? "Stale: the source has errors, so this is its last good output."
      : "There is no output until the source's errors are fixed.";
    if (getElementById("stale").textContent !== (isStale ? text : ""))
      setChildren(getElementById("stale"), ...(isStale ? [createIcon("warning"), text] : []));
    getElementById("output").classList.toggle("output-hidden", !hasOutput);
  }

  private handleTabChoice(name: string): void {
    this.worker.cancel("file", "prompt", "tokens", "sample");
    this.selectTab(name);
    setPreference("tab", name);
    this.refresh();
  }

  private selectTab(name: string): void {
    this.selectedTab = name;
    this.tabs.forEach((tab, index) => {
      tab.ariaSelected = String(TAB_NAMES[index] === name);
      tab.tabIndex = TAB_NAMES[index] === name ? 0 : -1;
    });
    const entry = this.views.get(name) ?? {
      view: (TABS[name] as (host: OutputViewHost) => OutputView)(this),
      documentId: undefined,
    };
    this.views.set(name, entry);
    this.revealTab();
    getElementById("output").setAttribute("aria-labelledby", `tab-${TAB_NAMES.indexOf(name)}`);
    getElementById("output").classList.toggle("output-hidden", entry.documentId !== this.getSnapshot().documentId);
    setChildren(getElementById("output"), entry.view.dom);
  }

  private revealTab(): void {
    this.tabs[TAB_NAMES.indexOf(this.selectedTab)]?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  private handleTabKey(event: KeyboardEvent): void {
    const target = getTabIndexForKey(event.key, TAB_NAMES.indexOf(this.selectedTab), TAB_NAMES.length);
    if (target === undefined) return;
    event.preventDefault();
    this.handleTabChoice(TAB_NAMES.at(target) as string);
    this.tabs.at(target)?.focus();
  }
}
