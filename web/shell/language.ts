// uPlot gives navigator.language to Intl as it loads, and some browsers have one that Intl rejects, such as "C" under
// WebKitGTK or "en-US@posix". So this runs first, and hides such a value. The site formats its own numbers.
try {
  Intl.getCanonicalLocales(navigator.language);
} catch {
  Object.defineProperty(navigator, 'language', { value: 'en', configurable: true });
}
