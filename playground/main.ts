import { SourceEditor } from "./editor/source-editor.js";
import { OutputPane } from "./output/pane.js";
import { setUpActions } from "./page/actions.js";
import { setUpDocumentMenu } from "./page/document-menu.js";
import { DraftManager } from "./page/draft-manager.js";
import { setUpFileTabs } from "./page/file-tabs.js";
import { DocumentImporter } from "./page/importer.js";
import { setUpLayout } from "./page/layout.js";
import { openFromFragment } from "./page/links.js";
import { ProblemsPanel } from "./page/problems-panel.js";
import { getElementById } from "./ui/dom.js";
import { showErrorNotice } from "./ui/notices.js";
import { WorkerClient } from "./worker/client.js";

window.addEventListener("unhandledrejection", (event) =>
  showErrorNotice(Object(event.reason).message ?? String(event.reason)),
);

// Two workers, so that completions and diagnostics never queue behind a large output.
const editor = new SourceEditor(getElementById("source"), new WorkerClient());
const outputWorker = new WorkerClient();
const drafts = new DraftManager(editor);
const output = new OutputPane(editor, drafts, outputWorker);
const importer = new DocumentImporter(editor, drafts, outputWorker);

new ProblemsPanel(getElementById("problems"), editor);
setUpLayout(() => output.handleShown());
setUpActions(editor, drafts, importer);
setUpDocumentMenu(drafts);
setUpFileTabs(editor);

window.addEventListener("hashchange", () => openFromFragment(drafts, importer));
await drafts.restore();
await openFromFragment(drafts, importer);
