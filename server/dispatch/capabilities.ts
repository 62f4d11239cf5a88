import type { CapabilityContract, Contract, GroupContract, Schema, SchemaObject } from "../../runtime/contract.js";
import type { Direction } from "../../runtime/validation/direction.js";
import { type SchemaValidator, ValidatorFactory } from "../../runtime/validation/index.js";
import { getOwnProperty } from "../../runtime/validation/json.js";
import { findClosestProperty, formatPropertyName, formatTruncatedList } from "../../runtime/validation/messages.js";
import type { Context } from "./handler.js";
import { createProblemError, type ProblemError } from "./problem-error.js";

export type AnyHandler = (input: unknown, context: Context) => unknown;

/** Identifies a capability's handler or dry-run handler. */
export interface HandlerTarget {
  readonly group: string;
  readonly id: string;
  readonly contract: CapabilityContract;
  readonly isDryRun: boolean;
}

/** A capability with its handlers and validators. A validator is undefined where the type is `void`. */
export interface PreparedCapability {
  readonly id: string;
  readonly contract: CapabilityContract;
  readonly handler: AnyHandler | undefined;
  readonly dryRunHandler: AnyHandler | undefined;
  readonly input: SchemaValidator;
  readonly output: SchemaValidator | undefined;
  /** The validator of each item of a `Stream<T>`, which has no `output` validator. */
  readonly item: SchemaValidator | undefined;
  readonly wouldDo: SchemaValidator | undefined;
  /** The validators of declared errors, by the keys of the contract's `errors`. */
  readonly errors: ReadonlyMap<string, SchemaValidator | undefined>;
}

/** Whether a call of the capability may return a task: it is asynchronous or needs step-up approval. */
export function mayBecomeTask({ async, stepUp }: CapabilityContract, skipsStepUp = false): boolean {
  return async !== "never" || (stepUp && !skipsStepUp);
}

/** Prepares each capability on its first call, so that start-up does not grow with the API. */
export class CapabilityRegistry {
  private readonly prepared = new Map<string, Map<string, PreparedCapability>>();
  private readonly validatorFactory: ValidatorFactory;

  constructor(
    private readonly contract: Contract,
    private readonly handlers: object,
    private readonly wrapHandler: (handler: AnyHandler, target: HandlerTarget) => AnyHandler = (handler) => handler,
  ) {
    this.validatorFactory = new ValidatorFactory(contract);
  }

  /** Throws the `not-found` problem for an unknown group or name. */
  get(group: string, name: string): PreparedCapability {
    return this.prepared.get(group)?.get(name) ?? this.prepare(group, name);
  }

  private prepare(group: string, name: string): PreparedCapability {
    const groupContracts = getOwnProperty(this.contract.groups, group);
    if (groupContracts === undefined) throw createNotFoundError("group", group, Object.keys(this.contract.groups));
    const contract = getOwnProperty(groupContracts, name);
    if (contract === undefined) throw createNotFoundError("capability", name, Object.keys(groupContracts));

    const createOutputValidator = (
      schema: Schema | null | undefined,
      direction: Direction = "result",
    ): SchemaValidator | undefined =>
      schema === undefined || schema === null
        ? undefined
        : this.validatorFactory.createValidator(schema, { direction, strip: true, defaults: true });
    const id = `${group}.${name}`;
    const { handler, dryRunHandler } = findHandlers(this.handlers, group, groupContracts, name);
    const capability: PreparedCapability = {
      id,
      contract,
      handler: handler && this.wrapHandler(handler, { group, id, contract, isDryRun: false }),
      dryRunHandler: dryRunHandler && this.wrapHandler(dryRunHandler, { group, id, contract, isDryRun: true }),
      input: this.validatorFactory.createValidator(contract.input, { direction: "input", defaults: true }),
      output: contract.stream ? undefined : createOutputValidator(contract.output, "outgoing"),
      item: contract.stream && createOutputValidator((contract.output as SchemaObject).items as Schema),
      wouldDo: createOutputValidator(contract.dryRun),
      errors: new Map(
        Object.entries(contract.errors ?? {}).map(([key, schema]) => [key, createOutputValidator(schema)]),
      ),
    };
    this.prepared.set(group, (this.prepared.get(group) ?? new Map()).set(name, capability));
    return capability;
  }
}

/** Returns the handlers of the capability `name` of `group`, bound to their object. */
export function findHandlers(
  handlers: object,
  group: string,
  groupContract: GroupContract,
  name: string,
): Pick<PreparedCapability, "handler" | "dryRunHandler"> & { readonly dryRunName: string } {
  const groupHandlers = getUserProperty(handlers, group);
  const dryRunName = groupContract[name]?.dryRunHandler ?? `${name}DryRun`;
  return {
    handler: getBoundMethod(groupHandlers, name),
    // Another capability's handler may have an effect, so it is never used as a dry run.
    dryRunHandler: Object.hasOwn(groupContract, dryRunName) ? undefined : getBoundMethod(groupHandlers, dryRunName),
    dryRunName,
  };
}

/**
 * Creates the `not-found` problem for a group or capability. Its hint suggests the closest of `validNames`; if none is
 * close, it ends with `fallbackHint`, or else lists them.
 */
export function createNotFoundError(
  kind: "group" | "capability",
  name: string,
  validNames: string[],
  fallbackHint?: string,
): ProblemError {
  const closestName = findClosestProperty(name, validNames);
  const suggestion = closestName
    ? `did you mean ${formatPropertyName(closestName)}?`
    : (fallbackHint ?? `use ${formatTruncatedList(validNames.map(formatPropertyName), "or") || "another"}.`);
  return createProblemError("not-found", { hint: `There is no ${kind} ${formatPropertyName(name)}; ${suggestion}` });
}

/**
 * Returns an own or inherited property, such as a class's method, but not built-ins such as `constructor` and
 * `toString`.
 */
function getUserProperty(owner: unknown, name: string): unknown {
  if (typeof owner !== "object" || owner === null) return undefined;
  const value = (owner as Record<string, unknown>)[name];
  if (Object.hasOwn(owner, name)) return value;
  const isBuiltIn = name === "constructor" || name === "__proto__" || value === Reflect.get(Object.prototype, name);
  return isBuiltIn ? undefined : value;
}

function getBoundMethod(owner: unknown, name: string): AnyHandler | undefined {
  const method = getUserProperty(owner, name);
  return typeof method === "function" ? method.bind(owner) : undefined;
}
