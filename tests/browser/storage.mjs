// What a demo's page has stored, and what it says about that.

export const warning = ({ page }) => page.locator('.notice.warning').allTextContents().then(String);

/** Puts some entries, given as JSON with `{ base64 }` for bytes, into the demos' store, and gives all that it holds. */
export const store = ({ page }, json = '{}') =>
  page.evaluate(async (json) => {
    const done = (request) =>
      new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));
    const decode = (_, value) => (value?.base64 ? Uint8Array.from(atob(value.base64), (c) => c.charCodeAt(0)) : value);
    const database = await done(indexedDB.open('wengert-demos'));
    const runs = database.transaction('runs', 'readwrite').objectStore('runs');
    for (const [key, value] of Object.entries(JSON.parse(json, decode))) runs.put(value, key);
    const [keys, values] = await Promise.all([done(runs.getAllKeys()), done(runs.getAll())]);
    await new Promise((resolve) => runs.transaction.addEventListener('complete', resolve));
    return Object.fromEntries(keys.map((key, i) => [key, values[i]]));
  }, json);
