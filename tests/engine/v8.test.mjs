// Telling the engines on which a product's tall tile is slow.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isOlderV8 } from '../../dist/base/v8.js';

test('only a V8 that is known to be old counts as older', () => {
  const node = (v8) => ({ process: { versions: { v8 } } });
  const browser = (userAgent) => ({ navigator: { userAgent } });
  const older = [node('12.4.254.21-node.33'), node('13.5.1'), browser('Mozilla/5.0 Chrome/124.0.0.0 Safari/537.36')];
  const others = [node('13.6.233.17'), browser('HeadlessChrome/140.0'), browser('Firefox/128.0'), { process: {} }, {}];
  for (const host of older) assert.equal(isOlderV8(136, host), true, JSON.stringify(host));
  for (const host of others) assert.equal(isOlderV8(136, host), false, JSON.stringify(host));
});
