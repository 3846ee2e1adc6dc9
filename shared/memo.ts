/** Remembers results by text. When it holds too much text it starts again, which is cheaper than tracking recency. */
export class Memo<Value> {
  readonly #values = new Map<string, Value>();
  #characters = 0;

  constructor(private readonly mostCharacters: number) {}

  get(key: string, compute: (key: string) => Value): Value {
    const known = this.#values.get(key);
    if (known !== undefined) return known;
    const value = compute(key);
    this.#characters += key.length;
    if (this.#characters > this.mostCharacters) {
      this.#values.clear();
      this.#characters = 0;
    } else {
      this.#values.set(key, value);
    }
    return value;
  }
}

/** For objects that never change: `compute` runs once for each. */
export function once<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    const known = values.get(key);
    if (known !== undefined) return known;
    const value = compute(key);
    values.set(key, value);
    return value;
  };
}
