// Prints what importing the package did: each global that it changed, and each way to start work that it touched.
const WATCHED = ['WebAssembly', 'Worker', 'fetch', 'setTimeout', 'setInterval', 'window', 'document', 'navigator'];
const SHARED = { globalThis, Symbol, Math, process, objects: Object.prototype, arrays: Array.prototype };

const effects = [];
for (const name of WATCHED) {
  const value = globalThis[name];
  const get = () => {
    effects.push(`read ${name}`);
    return value;
  };
  Object.defineProperty(globalThis, name, { get, configurable: true });
}

const survey = () =>
  new Map(
    Object.entries(SHARED).flatMap(([name, object]) =>
      Reflect.ownKeys(object).map((key) => [`${name}.${String(key)}`, Object.getOwnPropertyDescriptor(object, key)]),
    ),
  );

survey(); // Node makes some of its globals when they are first looked at
const before = survey();
effects.length = 0;
await import('wengert');
for (const [name, { value }] of survey()) {
  const old = before.get(name);
  // Others are getters, which turn into values when they are first read.
  if (!old || !(old.get || Object.is(old.value, value))) effects.push(`set ${name}`);
}
console.log(JSON.stringify(effects));
