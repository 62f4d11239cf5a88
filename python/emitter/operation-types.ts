import type { ClientOperation, Declaration } from "../../entries/emitter.js";
import { ANY, getClasses, NONE, type Parameter, type PythonType, resolveMembers } from "./python-type.js";
import type { TypeConverter } from "./type-converter.js";

/** An operation with its Python types. */
export interface TypedOperation {
  readonly operation: ClientOperation;
  readonly parameters: readonly Parameter[];
  /** `None` if there is no result. */
  readonly result: PythonType;
  /** The items of its stream, or of the stream that it offers besides its result. */
  readonly event: PythonType | undefined;
  /** The `wouldDo` of its dry run, in a Bowline SDK. */
  readonly dryRun: PythonType | undefined;
  readonly errors: readonly (readonly [status: string, payload: PythonType])[];
  /** The items of a page. */
  readonly pageItem: PythonType | undefined;
}

export function convertOperation(operation: ClientOperation, converter: TypeConverter): TypedOperation {
  const { views, pagination } = operation;
  const convert = (declaration: Declaration | undefined): PythonType | undefined =>
    declaration && converter.convertDeclaration(declaration, views.result);
  const result = convert(operation.result) ?? NONE;
  // The method's name says whether it streams.
  const flagPath = operation.rest?.stream?.flag?.join("/");
  const parameters = converter
    .convertParameters(operation.input, views.input, operation.rest?.body?.parameter)
    .filter(({ wireName, body }) => (body ? `${body.wireName}/${wireName}` : wireName) !== flagPath);
  const event = convert(operation.event ?? operation.alternateEvent);
  const dryRun = operation.protocol === "bowline" ? convert(operation.dryRun) : undefined;
  const errors = operation.errors.map(([status, payload]) => [status, convert(payload) ?? ANY] as const);
  converter.convertPendingClasses();
  const pageItem = pagination && converter.createUnion(findItemTypes(result, pagination.items));
  return { operation, parameters, result, event, dryRun, errors, pageItem };
}

/** Returns the item types of the lists at `path` in `type`. */
function findItemTypes(type: PythonType, [name, ...names]: readonly string[]): PythonType[] {
  if (name === undefined) return resolveMembers(type).flatMap((member) => (member.kind === "list" ? member.item : []));
  const fields = getClasses(type).flatMap(({ fields = [] }) => fields.filter(({ wireName }) => wireName === name));
  return fields.flatMap((field) => findItemTypes(field.type, names));
}
