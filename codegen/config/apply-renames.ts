import type { Capability, Group, Model } from "../../compiler/model.js";
import { getCallProtocol } from "../types/view-table.js";
import type { RenameConfig } from "./config.js";
import { ConfigError, type ConfigKey, createUnknownNameError } from "./config-error.js";
import { indexOperations } from "./index-operations.js";

const IDENTIFIER = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

/** A new `name` or `group.name`, and the entry of the configuration that gives it. */
interface Rename {
  readonly target: string;
  readonly key: ConfigKey;
}

/**
 * Returns `model` with the names that a client should show.
 * @param isBowlineServer - Whether the server identifies even its REST operations by their ids.
 */
export function applyRenames(model: Model, config: RenameConfig, isBowlineServer: boolean): Model {
  const groupRenames = readRenames(config.groups, "groups", new Map(model.groups.map((group) => [group.name, group])));
  const operationRenames = readOperationRenames(model, config.operations);
  const groups = new Map<string, Group & { capabilities: Capability[] }>();
  const getGroupName = (group: Group): string => groupRenames.get(group)?.target ?? group.name;
  for (const group of model.groups.toReversed())
    groups.set(getGroupName(group), { ...group, name: getGroupName(group), capabilities: [] });

  const owners = new Map<string, { readonly id: string; readonly key: ConfigKey | undefined }>();
  const usedGroups = new Set<Group>();
  for (const group of model.groups) {
    for (const capability of group.capabilities) {
      const rename = operationRenames.get(capability);
      const [name = capability.name, groupName = getGroupName(group)] = rename?.target.split(".").reverse() ?? [];
      const id = `${groupName}.${name}`;
      const key = id === capability.id ? undefined : (rename ?? groupRenames.get(group))?.key;
      if (key !== undefined && (isBowlineServer || getCallProtocol(capability) === "bowline"))
        throw new ConfigError(key, `a Bowline server knows ${capability.id} by that id, so it cannot be renamed`);
      const owner = owners.get(id);
      if (owner !== undefined)
        throw new ConfigError(key ?? owner.key ?? [], `${owner.id} and ${capability.id} would both be named ${id}`);
      owners.set(id, { id: capability.id, key });
      const target = groups.get(groupName) ?? {
        ...group,
        name: groupName,
        summary: "",
        docs: undefined,
        capabilities: [],
      };
      groups.set(groupName, target);
      usedGroups.add(target);
      // An MCP tool is called by the name of its capability, unless `mcp` has another.
      const mcp = capability.mcp && { name: capability.name, ...capability.mcp };
      target.capabilities.push(key === undefined ? capability : { ...capability, id, name, mcp });
    }
  }
  return { ...model, groups: [...usedGroups], types: renameTypes(model, config.types) };
}

function readOperationRenames(model: Model, config: RenameConfig["operations"]): Map<Capability, Rename> {
  if (typeof config !== "function") return readRenames(config, "operations", indexOperations(model));
  const renames = new Map<Capability, Rename>();
  const key = ["rename", "operations"];
  for (const { name: group, capabilities } of model.groups) {
    for (const capability of capabilities) {
      const { id, name, rest } = capability;
      try {
        const target = config({ group, name, operationId: rest?.operationId, method: rest?.method, path: rest?.path });
        if (target !== undefined && target !== name) renames.set(capability, createRename(target, key));
      } catch (error) {
        throw new ConfigError(key, `for ${id}: ${error instanceof Error ? error.message : error}`);
      }
    }
  }
  return renames;
}

/** References keep the declared name, which is also the default tag of a discriminator. */
function renameTypes({ types }: Model, config: RenameConfig["types"]): Model["types"] {
  const renames = readRenames(config, "types", types);
  const clientNames = new Set([...types.values()].filter((type) => !renames.has(type)).map(({ name }) => name));
  for (const { target, key } of renames.values()) {
    if (clientNames.has(target)) throw new ConfigError(key, `another type is named ${target}`);
    clientNames.add(target);
  }
  return new Map(Array.from(types, ([name, type]) => [name, { ...type, clientName: renames.get(type)?.target }]));
}

/** Resolves the keys of one section of `rename` to the `items` that they name. */
function readRenames<Item>(
  config: Readonly<Record<string, string>> | undefined,
  section: keyof RenameConfig,
  items: ReadonlyMap<string, Item>,
): Map<Item, Rename> {
  const renames = new Map<Item, Rename>();
  for (const [name, target] of Object.entries(config ?? {})) {
    const key = ["rename", section, name];
    const item = items.get(name);
    if (item === undefined) throw createUnknownNameError(key, section.slice(0, -1), items.keys());
    renames.set(item, createRename(target, key));
  }
  return renames;
}

function createRename(target: unknown, key: ConfigKey): Rename {
  const allowsGroup = key[1] === "operations";
  const names = typeof target === "string" ? target.split(".") : [""];
  if (names.length <= (allowsGroup ? 2 : 1) && names.every((name) => IDENTIFIER.test(name)))
    return { target: target as string, key };
  throw new ConfigError(
    key,
    `expected an identifier${allowsGroup ? " or `group.name`" : ""}, got ${JSON.stringify(target)}`,
  );
}
