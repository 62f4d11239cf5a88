import {
  assignFileStems,
  type Emitter,
  type EmitterContext,
  type Group,
  type OutputFile,
} from "../../entries/emitter.js";
import { isBowlineSdk, selectRuntimeFiles } from "./bowline.js";
import { generateClientModule, generatePackageIndex } from "./client-module.js";
import { generateModelModules } from "./model-modules.js";
import { convertOperation, type TypedOperation } from "./operation-types.js";
import { getRequirements, type PythonPackage, wrapInPackage } from "./package.js";
import { generateResourceModule, type Resource } from "./resource-module.js";
import { assignSnakeCaseNames, createNameAllocator, formatString, HEADER, toClassName } from "./syntax.js";
import { TypeConverter } from "./type-converter.js";

/** The text of each file of python/runtime, by its path there. */
export type PythonRuntime = Readonly<Record<string, string>>;

/** A method of the client, a type in its annotations, and a name that linters reject as ambiguous. */
const RESERVED_GROUP_NAMES = new Set(["close", "float", "l"]);

/**
 * Creates the emitter of a Python SDK.
 * @param project - If defined, the SDK is under src/, beside a pyproject.toml.
 */
export function createPythonEmitter(runtime: PythonRuntime, project?: PythonPackage): Emitter {
  return {
    name: "python",
    emit(context) {
      const files = generateSdk(context, runtime);
      if (project !== undefined) return wrapInPackage(files, project, context);
      context.addNote(`the SDK needs: pip install ${getRequirements(context).map(formatString).join(" ")}`);
      return files;
    },
  };
}

function generateSdk(context: EmitterContext, runtime: PythonRuntime): OutputFile[] {
  const converter = new TypeConverter(context.graph);
  const operations = context.operations.map((operation) => convertOperation(operation, converter));
  const resources = createResources(operations);
  for (const { payload, view } of context.webhooks) converter.convertNamed(payload, view);
  const isBowline = isBowlineSdk(context);
  const definitions = converter.finish(operations.flatMap(({ parameters }) => parameters));
  return [
    { path: "__init__.py", text: generatePackageIndex(context) },
    { path: "_client.py", text: generateClientModule(context, resources) },
    { path: "py.typed", text: "" },
    { path: "resources/__init__.py", text: HEADER },
    ...resources.map((resource) => ({
      path: `resources/${resource.moduleName}.py`,
      text: generateResourceModule(resource, isBowline),
    })),
    ...generateModelModules(definitions),
    ...selectRuntimeFiles(runtime, isBowline).map(([path, text]) => ({
      path: `_runtime/${path}`,
      text: HEADER + text,
    })),
  ];
}

function createResources(operations: readonly TypedOperation[]): Resource[] {
  const operationsByGroup = new Map<Group, TypedOperation[]>();
  for (const typed of operations) {
    const siblings = operationsByGroup.get(typed.operation.group) ?? [];
    siblings.push(typed);
    operationsByGroup.set(typed.operation.group, siblings);
  }
  const groupNames = Array.from(operationsByGroup.keys(), ({ name }) => name);
  const propertyNames = assignSnakeCaseNames(groupNames, RESERVED_GROUP_NAMES);
  const moduleNames = assignFileStems(propertyNames.values());
  const allocateClassName = createNameAllocator([]);
  return Array.from(operationsByGroup, ([group, siblings]) => {
    const propertyName = propertyNames.get(group.name) as string;
    const className = allocateClassName(`${toClassName(group.name)}Resource`);
    return {
      group,
      operations: siblings,
      propertyName,
      moduleName: moduleNames.get(propertyName) as string,
      className,
      asyncClassName: allocateClassName(`Async${className}`),
    };
  });
}
