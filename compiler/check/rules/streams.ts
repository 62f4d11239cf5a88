import { getStreamFormat } from "../../../runtime/protocol/streams.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { type FilePath, findFileLocations } from "../../graph/file-paths.js";
import type { TypeGraph } from "../../graph/type-graph.js";
import { type Capability, getStreamItem } from "../../model.js";
import { reportError } from "../report.js";
import type { RuleContext } from "./rule.js";

/** Reports each `Stream<T>` output and each `upload` option that its capability cannot have. */
export function checkStreams({ graph, signatures }: RuleContext): void {
  for (const checked of signatures) {
    const { capability, options, hasEffect } = checked;
    const { isStream, upload, syntax } = capability;
    if (isStream) {
      const reason = checked.isInGroup
        ? hasEffect && findStreamIssue(capability)
        : "only a capability in a group has a handler";
      if (reason) reportError(options.scope, syntax.output ?? syntax.name, createMessage("invalid-stream", reason));
    }
    const reason = upload && findUploadIssue(capability, graph);
    if (reason) {
      const node = options.getNode("upload") ?? syntax.name;
      reportError(options.scope, node, createMessage("invalid-option", "upload", reason));
    }
  }
}

function findStreamIssue(capability: Capability): string | undefined {
  const { effect, async, stepUp, rest } = capability;
  if (effect !== "read") return `the effect must be \`read\`, got \`${effect}\``;
  if (async !== "never") return "an `async` capability stores one result";
  if (stepUp) return "a capability with `stepUp` stores one result";
  const successes = rest?.responses.filter(({ isError }) => !isError) ?? [];
  if (successes.length > 1 || successes.some(({ schema }) => schema !== getStreamItem(capability)))
    return "`rest.status` must be one status code";
  const mediaType = successes[0]?.mediaTypes.find((type) => getStreamFormat(type) === undefined);
  return mediaType && `the media type must be "text/event-stream" or "application/jsonl", got "${mediaType}"`;
}

function findUploadIssue({ input }: Capability, graph: TypeGraph): string | undefined {
  const { files, unsupportedPaths } = findFileLocations(graph.getNode(input));
  if (unsupportedPaths[0] !== undefined) {
    const subject = unsupportedPaths[0].length === 0 ? "the input" : formatFilePath(unsupportedPaths[0]);
    return `${subject} has a \`binary\` in a union, a record, a tuple, or more than three levels deep`;
  }
  if (files.length === 0) return "no parameter has the type `binary`";
  const constrained = files.find(({ nodes }) =>
    nodes.some(({ keywords }) => (keywords.minLength ?? keywords.maxLength ?? keywords.pattern) !== undefined),
  );
  return constrained && `${formatFilePath(constrained.path)} is a file, so \`maxBytes\` replaces its length or pattern`;
}

function formatFilePath(path: FilePath): string {
  return `\`${path.map((name, index) => (name === null ? "[]" : index === 0 ? name : `.${name}`)).join("")}\``;
}
