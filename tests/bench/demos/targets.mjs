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
    demo: 'images',
    goal: '85% on the test images',
    seconds: 30,
    isReached: async (demo) => (await demo.figure('Test accuracy')) >= 85,
  },
  {
    demo: 'physics',
    goal: 'a relative error under 2%',
    seconds: 30,
    isReached: async (demo) => (await demo.figure('Relative error')) < 2,
  },
];
