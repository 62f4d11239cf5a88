/** Returns the value of `key` in `map`. If there is none, inserts and returns the result of `create`. */
export function getOrInsert<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  create: () => Value,
): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

/** Caches the results of `compute` by the identity of its argument, which is held weakly. */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const cache = new WeakMap<Key, Value>();
  return (key: Key): Value => getOrInsert(cache, key, () => compute(key));
}

/** Returns a function that calls `compute` on first use, and returns that result ever after. */
export function createLazy<Value>(compute: () => Value): () => Value {
  let cached: { readonly value: Value } | undefined;
  return () => {
    cached ??= { value: compute() };
    return cached.value;
  };
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, getKey: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) appendToList(groups, getKey(item), item);
  return groups;
}

/** Returns the `items` that are not in `excluded`. */
export function getDifference<Item>(items: Iterable<Item>, excluded: Iterable<Item>): Item[] {
  const excludedSet = new Set(excluded);
  return [...items].filter((item) => !excludedSet.has(item));
}

/** Returns the distinct items of both collections, in order of first occurrence. */
export function getUnion<Item>(left: Iterable<Item>, right: Iterable<Item>): Item[] {
  const union = new Set(left);
  for (const item of right) union.add(item);
  return [...union];
}

export function appendToList<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list === undefined) lists.set(key, [item]);
  else list.push(item);
}
