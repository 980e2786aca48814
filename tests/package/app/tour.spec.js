// For Jest, which prints its own report.
import fs from 'node:fs';
import { tour } from './tour.js';

test('the tour', async () => {
  expect(typeof document).toBe('object');
  fs.writeFileSync('outcome.json', JSON.stringify(await tour(2)));
}, 600_000);
