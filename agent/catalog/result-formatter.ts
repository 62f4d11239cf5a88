import type { DryRunAnswer, Envelope } from "../../runtime/protocol/messages.js";
import { wrapUntrusted, wrapUntrustedJson } from "../untrusted.js";
import { createExcerpt } from "./excerpt.js";
import { type CatalogCallResult, type CatalogReply, createErrorReply } from "./results.js";
import { applySelection, checkSelection, getPaginationPaths, stripWildcard } from "./selection.js";
import type { CatalogEntry } from "./server.js";

export const RESULT_ID_PREFIX = "result:";
const MAX_RETAINED_RESULTS = 16;

/** The part of a result that a model asks for. */
export interface ResultView {
  readonly select?: readonly string[] | undefined;
  /** Undefined if the model has no `read` tool, and so cannot ask for the rest. */
  readonly offset?: number | undefined;
  /** Whether the result of an effect may be kept in memory, where any user of the catalog can read it by id. */
  readonly canRetain?: boolean | undefined;
}

interface RetainedResult {
  readonly entry: CatalogEntry;
  readonly response: Envelope;
  readonly select: ResultView["select"];
}

/** Formats results for a model. It retains the latest truncated results of effects, which must not run again. */
export class ResultFormatter {
  private readonly retained = new Map<string, RetainedResult>();

  constructor(private readonly maxLength: number) {}

  /** Returns an error reply if `select` does not match the output type of `entry`. */
  checkView({ server, capability }: CatalogEntry, { select = [] }: ResultView): CatalogReply | undefined {
    const error =
      select.length > 0 &&
      checkSelection(select.map(stripWildcard), server.tiers.getGraph().getNode(capability.output ?? false));
    return error ? createErrorReply(`${error}\nNothing was done.`) : undefined;
  }

  formatResponse(entry: CatalogEntry, response: Envelope | DryRunAnswer, view: ResultView): CatalogCallResult {
    const text =
      "result" in response
        ? this.formatResult(entry, response, view)
        : `Nothing was done. It would do: ${wrapUntrusted(response.wouldDo, this.maxLength, response.provenance?.source)}`;
    return { text, isError: false, answer: response };
  }

  /** Formats another part of a retained result. `select` defaults to that of the original call. */
  readRetained(resultId: string, view: ResultView): CatalogReply {
    const result = this.retained.get(resultId);
    if (result === undefined)
      return createErrorReply("That result is not available. Do not repeat its call: look for a [read] capability.");
    const { entry, response, select } = result;
    return (
      this.checkView(entry, view) ?? {
        text: this.formatResult(entry, response, { ...view, select: view.select ?? select }, resultId),
        isError: false,
      }
    );
  }

  private formatResult(entry: CatalogEntry, response: Envelope, view: ResultView, resultId?: string): string {
    const { select = [], offset } = view;
    const { effect, pagination } = entry.capability;
    const value =
      select.length > 0
        ? applySelection(response.result, [...select.map(stripWildcard), ...getPaginationPaths(pagination)])
        : response.result;
    const { json, unit, start, end, total } = createExcerpt(value, this.maxLength, offset ?? 0);
    const wrapped = wrapUntrustedJson(json, response.provenance?.source);
    if (start === 0 && end === total) return wrapped;

    const size = `${total} ${unit === "items" ? "items of its longest list" : unit}`;
    if (start >= total) return `${wrapped}\nThe offset is past all ${size}.`;
    const excerpt = `${wrapped}\nThat is only ${start === 0 ? `the first ${end}` : `${start + 1} to ${end}`} of ${size}.`;
    if (end === total) return excerpt;
    if (offset !== undefined && effect === "read")
      return `${excerpt} For the rest, read again with offset ${end}. Or start over with fewer fields in select.`;
    if (resultId === undefined && !view.canRetain)
      return `${excerpt} The call did run. ${effect === "read" ? "Ask for less." : "Do not repeat it."}`;
    const id = resultId ?? this.retainResult({ entry, response, select });
    return `${excerpt} The call did run. Do not repeat it: for the rest, read id "${id}" with offset ${end}.`;
  }

  private retainResult(result: RetainedResult): string {
    const { retained } = this;
    const resultId = RESULT_ID_PREFIX + crypto.randomUUID();
    retained.set(resultId, result);
    if (retained.size > MAX_RETAINED_RESULTS) retained.delete(retained.keys().next().value as string);
    return resultId;
  }
}
