import { differentiate } from './gradient.js';

const inWorker = (options) =>
  new Promise((resolve, reject) => {
    const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
    worker.onmessage = (event) => resolve(event.data);
    worker.onerror = (event) => reject(new Error(event.message ?? 'the worker did not load'));
    worker.postMessage(options);
  });

// The page starts by itself, because a driver's scripts are not held to its Content Security Policy.
const { place, ...options } = JSON.parse(decodeURIComponent(location.search.slice(1)));
globalThis.outcome = place === 'worker' ? inWorker(options) : differentiate(options);
