import { differentiate } from './gradient.js';

self.onmessage = async (event) => self.postMessage(await differentiate(event.data));
