// Works a demo's page as a visitor does. The demos' tests and their benchmark share it.
import assert from 'node:assert/strict';
import fs from 'node:fs/promises';

/** A number as the site writes it, with whatever unit after it. */
export const numberIn = (text) => Number.parseFloat(text.replaceAll(',', '').replaceAll('−', '-'));

export class DemoPage {
  /** @param {import('playwright-core').Page} page */
  constructor(page) {
    this.page = page;
  }

  /** Goes to a demo, and waits until it is ready, or has taken up its stored run, or has given up. */
  static async open(page, url) {
    await page.goto(url);
    const demo = new DemoPage(page);
    await demo.settle();
    return demo;
  }

  async reload() {
    await this.page.reload();
    await this.settle();
  }

  /** Waits until the worker has done all that it was asked to. */
  async settle() {
    await this.page.locator('.controls[aria-busy="false"]').waitFor();
  }

  async press(name) {
    await this.page.getByRole('button', { name, exact: true }).click();
    await this.settle();
  }

  /** Sets the field, slider or list with this label. A logarithmic slider takes the logarithm. */
  async set(label, value) {
    const control = this.page.getByLabel(label, { exact: true });
    if (await control.evaluate((element) => element.tagName === 'SELECT')) await control.selectOption(`${value}`);
    else await control.fill(`${value}`);
    await control.blur();
    await this.settle();
  }

  /** Gives files, as paths or as `{ name, buffer }`, to the picker with this label, and waits until it has done. */
  async choose(label, files) {
    const typed = (file) => (typeof file === 'string' ? file : { mimeType: 'application/octet-stream', ...file });
    await this.page.getByLabel(label, { exact: true }).setInputFiles(files.map(typed));
    await this.page.locator('.drop-zone[aria-busy="true"]').waitFor({ state: 'detached' });
    await this.settle();
  }

  status() {
    return this.page.locator('#status').textContent();
  }

  async step() {
    return numberIn(await this.page.locator('#step').textContent());
  }

  /** Waits until the run has taken more than this many steps. */
  async passStep(step) {
    await this.page.waitForFunction((step) => document.querySelector('progress').value > step, step);
  }

  /** The error messages on the page, as one text. */
  async errors() {
    return (await this.page.getByRole('alert').allTextContents()).join('\n');
  }

  /** The figure with this label, such as "Training loss". NaN if there is none yet. */
  async figure(label) {
    return numberIn(await this.page.locator(`.figures dt:text-is("${label}") + dd`).textContent());
  }

  /** Waits until the run stops by itself, and gives its status. */
  async stopped() {
    await this.page.locator('#status', { hasNotText: 'Training' }).waitFor();
    return this.status();
  }

  /** Trains until the run has taken this many steps in all, or by default to its end. */
  async train(steps) {
    if (steps !== undefined) await this.set('Steps', steps);
    await this.press((await this.status()) === 'Ready' ? 'Start' : 'Resume');
    assert.equal(await this.stopped(), 'Finished', await this.errors());
  }

  /** Opens the list of kept runs, does something with its rows, and closes it. */
  async #withKept(work) {
    await this.page.getByRole('button', { name: /^Kept/ }).click();
    await this.settle();
    const result = await work(this.page.locator('.shelf li'));
    await this.page.keyboard.press('Escape');
    await this.page.locator('.shelf').waitFor({ state: 'detached' });
    await this.settle();
    return result;
  }

  /** What the page says of each kept run, the latest first. */
  async kept() {
    if ((await this.page.locator('.kept > button').count()) === 0) return [];
    return this.#withKept((rows) => rows.evaluateAll((all) => all.map((row) => row.firstChild.firstChild.textContent)));
  }

  /** Opens the kept run that has this text. */
  reopen(hasText) {
    return this.#withKept((rows) => rows.filter({ hasText }).getByRole('button', { name: 'Open' }).click());
  }

  discard(hasText) {
    return this.#withKept(async (rows) => {
      await rows.filter({ hasText }).getByRole('button', { name: 'Discard' }).click();
      await this.press('Delete it');
    });
  }

  /** The bytes of the file that a button gives. */
  async download(button) {
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.press(button)]);
    return fs.readFile(await download.path());
  }

  weights() {
    return this.download('Download weights');
  }
}
