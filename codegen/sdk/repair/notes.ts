import { getOrInsert } from "../../../compiler/collections.js";

/** The note for each kind of repair. */
const MESSAGES = {
  typeName: "a `type` that is not a JSON Schema type name is read as the type that it means",
  unknownType: "a `type` with an unknown name is ignored, so the type may be `unknown`",
  notSchema: "a value that should be a schema is not one, so its type is `unknown`",
  unresolvedReference: "a `$ref` to an anchor or a URI has the type `unknown`",
  contradictoryType: "`type` contradicts the keywords beside it, which take precedence",
  arrayKeyword: "keywords on an array that describe its items are applied to the items",
  enumValue: "`enum` values are converted to the declared `type`",
  invalidEnum: "an `enum` that is empty or not a list is read as its values, if it has any",
  excludedNull: "`null` is allowed, although only one of `type` and the keywords beside it allows it",
  requiredFlag: "`required: true` on a property makes the property required",
  closedPart: "`additionalProperties: false` in `allOf` also allows the properties of the other parts",
  overriddenProperty: "a property has incompatible types in two `allOf` parts, so the last one applies",
  translatedPattern: "a `pattern` in another dialect is translated to ECMA-262",
  ignoredPattern: "a `pattern` in another dialect is not validated",
  unusedPathParameter: "a path parameter that is not in the path is left out",
  unnamedField: "the `multipart/form-data` body names no field, so pass one, as in `body: { file }`",
  unnamedParts: "the multipart body has unnamed parts, so pass it encoded, as a `Blob` whose `type` has the boundary",
  unsatisfiable: "the `allOf` parts have no value in common, so the type is `never`",
} as const;

export type RepairKind = keyof typeof MESSAGES;
/** Records a repair of the schema that is being visited. */
export type RepairReporter = (kind: RepairKind) => void;

const MAX_REPORTED_LOCATIONS = 3;

/** Collects the locations of repairs, so that each kind gives one note however often it occurs. */
export class RepairNotes {
  private readonly locations = new Map<RepairKind, Set<string>>();

  add(kind: RepairKind, location: string): void {
    getOrInsert(this.locations, kind, () => new Set<string>()).add(location);
  }

  format(): string[] {
    return Array.from(this.locations, ([kind, locations]) => {
      const shown = [...locations].slice(0, MAX_REPORTED_LOCATIONS);
      const remainder = locations.size > shown.length ? ` and ${locations.size - shown.length} more` : "";
      return `In ${shown.join(", ")}${remainder}, ${MESSAGES[kind]}.`;
    });
  }
}
