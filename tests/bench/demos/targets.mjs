// What each demo must reach with its defaults.

/**
 * @typedef {import('../../browser/demo.mjs').DemoPage} DemoPage
 * @typedef {object} Target
 * @property {string} demo its folder in demos/
 * @property {string} goal
 * @property {number} [seconds] the time allowed, if there is a limit
 * @property {(demo: DemoPage) => Promise<void>} [prepare] what a visitor does before pressing Start
 * @property {(demo: DemoPage) => Promise<boolean>} isReached read from the page, as a visitor would
 */

/** @type {Target[]} */
export const TARGETS = [
  {
    demo: 'playground',
    goal: '98% on two spirals',
    isReached: async (demo) => (await demo.figure('Held-out accuracy')) >= 98,
  },
  {
    demo: 'playground',
    goal: '95% held out on the Palmer penguins',
    prepare: (demo) => demo.set('Data', 'penguins'),
    isReached: async (demo) => (await demo.figure('Held-out accuracy')) >= 95,
  },
  {
    demo: 'images',
    goal: '85% on the test images',
    seconds: 30,
    isReached: async (demo) => (await demo.figure('Test accuracy')) >= 85,
  },
  {
    demo: 'handwriting',
    goal: 'half the held-out error rate',
    seconds: 60,
    isReached: async (demo) => (await demo.figure('Error rate now')) <= (await demo.figure('Error rate before')) / 2,
  },
  {
    demo: 'gpt',
    goal: "a held-out loss below a bigram model's",
    seconds: 60,
    isReached: async (demo) => (await demo.figure('Held-out loss')) < (await demo.figure('Bigram’s loss')),
  },
  {
    demo: 'physics',
    goal: 'a relative error under 2%',
    seconds: 30,
    isReached: async (demo) => (await demo.figure('Relative error')) < 2,
  },
];
