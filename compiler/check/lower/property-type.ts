import type { Keyword, TypeNode } from "../../../grammar/syntax.js";
import type { ShapeProperty } from "../object-shape.js";
import type { ScopedType } from "../scope.js";
import { TypeBuilder } from "./branches.js";

/** These say something about the property, and not about its values. `@writeOnly` stays, so that no secret is sent. */
const PROPERTY_KEYWORDS: ReadonlySet<string> = new Set(["readOnly", "deprecated", "default", "title"]);

/** Returns the type of a property, as `T["name"]` gives it. */
export function getPropertyType({ node, scope, intersectedWith }: ShapeProperty): ScopedType {
  const builder = new TypeBuilder(scope, node.type ?? node);
  const written = node.type ?? builder.createReference(inferTypeName(node.default));
  const [inner, suffixKeywords] = written.kind === "annotated" ? [written.type, written.keywords] : [written, []];
  const keywords = [...suffixKeywords, ...node.keywords].filter(
    ({ name }: Keyword) => !PROPERTY_KEYWORDS.has(name.text),
  );
  const type = builder.annotate(inner ?? builder.createReference("unknown"), keywords);
  if (intersectedWith === undefined) return builder.finish(type);
  const operands = [builder.embed({ node: type, scope }), builder.embed(getPropertyType(intersectedWith))];
  return builder.finish({ kind: "intersection", operands, multiline: false, start: node.start, end: node.end });
}

function inferTypeName(value: TypeNode | undefined): string {
  if (value?.kind === "number")
    return value.text.includes(".") || !Number.isInteger(Number(value.text)) ? "number" : "int";
  return value?.kind === "literal" && value.value !== null ? typeof value.value : "unknown";
}
