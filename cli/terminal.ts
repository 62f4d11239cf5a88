import { formatCliError, getErrorCode } from "./errors.js";

const ANSI_STYLES = { error: "1;31", warning: "1;33", gutter: "1;34", help: "1;36", bold: "1" };

export type Colorize = (style: keyof typeof ANSI_STYLES, text: string) => string;

/** Applies an ANSI style to `text`, if standard error is a terminal that allows colour. */
export const colorize: Colorize = (style, text) =>
  process.stderr.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb"
    ? `\x1b[${ANSI_STYLES[style]}m${text}\x1b[0m`
    : text;

/** Prints a result to standard output. */
export function print(text: string): void {
  writeLine(process.stdout, text);
}

/** Prints a message to standard error. */
export function printMessage(text: string): void {
  writeLine(process.stderr, text);
}

export function printError(error: unknown): void {
  printMessage(`${colorize("error", "error")}: ${formatCliError(error)}`);
}

export function printWarning(text: string): void {
  printMessage(`${colorize("warning", "warning")}: ${text}`);
}

export function printNote(text: string): void {
  printMessage(`${colorize("help", "note")}: ${text}`);
}

const MAX_NOTES = 20;

/** Prints the first `MAX_NOTES` of `notes`, and the number of the others. */
export function printNotes(notes: readonly string[]): void {
  for (const note of notes.slice(0, MAX_NOTES)) printNote(note);
  if (notes.length > MAX_NOTES) printMessage(`and ${notes.length - MAX_NOTES} more notes`);
}

const ERASE_LINE = "\r\x1b[K";
let isStatusShown = false;
let hasLongWork = false;

/** Shows a progress line if standard error is a terminal. The next output erases it. */
export function showStatus(text: string): void {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
  // Truncated, because a wrapped line could not be erased.
  process.stderr.write(ERASE_LINE + text.slice(0, (process.stderr.columns || 80) - 1));
  isStatusShown = true;
}

/** Shows `text` as the first status of work that takes long, and so turns on `showPhaseStatus`. */
export function startLongWork(text: string): void {
  hasLongWork = true;
  showPhaseStatus(text);
}

/**
 * Shows the status of a synchronous phase, if the input is large. It is erased once the event loop runs again, since
 * a server may print nothing after it.
 */
export function showPhaseStatus(text: string): void {
  if (!hasLongWork) return;
  showStatus(text);
  setImmediate(clearStatus);
}

function clearStatus(): void {
  if (isStatusShown) process.stderr.write(ERASE_LINE);
  isStatusShown = false;
}

/** Prefixes a line of a long-running command with the local time, as in "[09:41:07] Built sdk". */
export function prependTime(text: string): string {
  return `[${new Date().toTimeString().slice(0, 8)}] ${text}`;
}

/** Formats a count with its noun, such as "1 file" or "3 files". */
export function formatCount(count: number, singular: string, plural: string = `${singular}s`): string {
  return `${count} ${count === 1 ? singular : plural}`;
}

const MAX_LIST_ITEMS = 20;

/** Formats up to 20 `items` as indented lines, followed by the count of the omitted ones. */
export function formatIndentedList(items: readonly string[]): string {
  const overflow = items.length > MAX_LIST_ITEMS ? [`and ${items.length - MAX_LIST_ITEMS} more`] : [];
  return [...items.slice(0, MAX_LIST_ITEMS), ...overflow].map((item) => `  ${item}`).join("\n");
}

function writeLine(stream: NodeJS.WriteStream, text: string): void {
  if (!stream.listeners("error").includes(handleWriteError)) stream.on("error", handleWriteError);
  clearStatus();
  stream.write(text.endsWith("\n") ? text : `${text}\n`);
}

/** Ignores EPIPE, which only means that a reader such as `head` has closed the pipe. */
function handleWriteError(this: NodeJS.WriteStream, error: Error): void {
  if (getErrorCode(error) === "EPIPE") return;
  process.exitCode = 1;
  if (this === process.stdout) printError(error);
}
