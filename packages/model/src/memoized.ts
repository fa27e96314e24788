interface Node<Value> {
  next?: WeakMap<object, Node<Value>>;
  known?: { keys: readonly unknown[]; value: Value };
}

/**
 * Remembers what a pure function gives, by the identity of its keys: its arguments, or what `keysOf` makes of them.
 * Neither a key nor a result may ever be changed. A result is kept only while all its object keys live, and for each
 * set of those only the last one, so no limit is needed. Put the keys that many calls share first.
 */
export function memoized<Args extends readonly unknown[], Value>(
  compute: (...args: Args) => Value,
  keysOf?: (...args: Args) => readonly unknown[],
): (...args: Args) => Value {
  const root: Node<Value> = {};
  return (...args) => {
    const keys = keysOf?.(...args) ?? args;
    const node = nodeFor(root, keys);
    if (node.known && areSame(node.known.keys, keys)) return node.known.value;
    const value = compute(...args);
    node.known = { keys, value };
    if (value instanceof Promise) value.catch(() => (node.known = undefined));
    return value;
  };
}

function nodeFor<Value>(root: Node<Value>, keys: readonly unknown[]): Node<Value> {
  let node = root;
  for (const key of keys) {
    if (typeof key !== 'object' || key === null) continue;
    const next = (node.next ??= new WeakMap<object, Node<Value>>());
    const child = next.get(key);
    node = child ?? {};
    if (!child) next.set(key, node);
  }
  return node;
}

/** Whether both hold the very same items, in the same order. */
export function areSame(left: readonly unknown[], right: readonly unknown[]): boolean {
  return left.length === right.length && left.every((key, index) => key === right[index]);
}
