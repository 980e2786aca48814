/** How many cases a property gets, and from which seed. `npm run fuzz:api` sets both. */
export const sampling = (runs) => ({
  numRuns: Math.ceil(runs * Number(process.env.WG_FUZZ_SCALE ?? 1)),
  seed: Number(process.env.WG_FUZZ_SEED ?? 1),
});
