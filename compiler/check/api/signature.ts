import type { Keyword, SignatureNode, TypeNode } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { createInsertFix, createReplaceFix } from "../../diagnostics/fixes.js";
import type { Signature } from "../../model.js";
import { isStreamReference, STREAM_TYPE_NAME } from "../built-ins.js";
import { createErrorSchema } from "../expansion-budget.js";
import { lowerShape } from "../lower/object.js";
import { isVoid } from "../lower/resolve.js";
import { createShapeFromMembers } from "../lower/shape.js";
import { lowerTypeOrVoid } from "../lower/type.js";
import { reportError } from "../report.js";
import type { Scope } from "../scope.js";
import { getSourceSpan } from "../scope.js";
import { addParameters, type SharedParameters } from "./inherited-options.js";
import { isDescriptionKeyword } from "./summary.js";

/** Lowers a signature's parameters, with the `shared` ones, and its output. */
export function checkSignature(node: SignatureNode, scope: Scope, shared: SharedParameters): Signature {
  const { name, parameters, doc } = node;
  let syntax = node;
  const { defaults } = scope.state.sites;
  const previousDefaultCount = defaults.length;
  const input = scope.state.expansion.runWithinLimits(scope, name, () => {
    const { shape, memberNodes } = addParameters(shared, createShapeFromMembers(parameters, scope), parameters.items);
    if (memberNodes !== parameters.items) syntax = { ...node, parameters: { ...parameters, items: [...memberNodes] } };
    return lowerShape(shape);
  });
  for (const site of defaults.slice(previousDefaultCount)) site.isInput = true;
  if (node.output === undefined) {
    const fixes = [createInsertFix(parameters.end, ": void", "Write `: void` if it returns nothing")];
    reportError(scope, name, createMessage("missing-output", name.text), { fixes });
  }
  const misplaced = node.keywords.find(
    (keyword) => keyword.name.text !== "deprecated" || (keyword.args && getDeprecationReason(keyword) === undefined),
  );
  if (misplaced !== undefined) {
    const [text] = isDescriptionKeyword(misplaced) ? (misplaced.args?.items ?? []) : [];
    const comment = text?.kind === "literal" ? `/** ${String(text.value).replaceAll("*/", "* /")} */` : undefined;
    reportError(
      scope,
      misplaced,
      createMessage("misplaced", "This keyword", "with a type; a signature takes options, in braces after its output"),
      { fixes: comment === undefined ? [] : [createReplaceFix(misplaced, comment, "Write it as a doc comment")] },
    );
  }
  const { output, isStream } = lowerOutput(node.output, scope);
  return {
    name: name.text,
    description: doc,
    input: input ?? createErrorSchema(),
    output,
    isStream,
    syntax,
    location: getSourceSpan(scope, name),
  };
}

/** Returns the text of `@deprecated("reason")`. */
export function getDeprecationReason(keyword: Keyword | undefined): string | undefined {
  const [reason, extra] = keyword?.args?.items ?? [];
  return reason?.kind === "literal" && typeof reason.value === "string" && extra === undefined
    ? reason.value
    : undefined;
}

function lowerOutput(node: TypeNode | undefined, scope: Scope): Pick<Signature, "output" | "isStream"> {
  if (node === undefined) return { output: createErrorSchema() };
  const isStream =
    node.kind === "reference" && isStreamReference(node, scope.state.declared.get(STREAM_TYPE_NAME)?.syntax);
  const [item, extraItem] = (isStream && node.args?.items) || [];
  if (item === undefined || extraItem !== undefined) return { output: lowerTypeOrVoid(node, scope).schema };
  if (isVoid(item)) reportError(scope, item, createMessage("invalid-stream", "its items cannot be `void`"));
  const { schema = createErrorSchema() } = lowerTypeOrVoid(item, scope);
  return { output: { type: "array", items: schema }, isStream: true };
}
