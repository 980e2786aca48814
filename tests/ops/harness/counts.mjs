// How often each check runs on each op. It is stored, so that a condition cannot skip a check unnoticed.
export const COUNTS_FILE = new URL('../../fixtures/ops/check-counts.json', import.meta.url);

export function countByName(trials) {
  const counts = {};
  for (const { name } of trials) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}
