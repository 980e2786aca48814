// What a demo's page can ask of its worker. The calls come one at a time, between slices of training.
import * as wg from 'wengert';
import { messageOf } from '../ui/format';
import { explain } from './database';
import type { Definition, Demo, Loading } from './demo';
import { digest } from './digest';
import { DownloadFailure } from './download';
import type { Change, Opening, Phase, Report } from './protocol';
import { type Entry, type Label, newId } from './record';
import { Session } from './session';
import { type Own, RunStore, type StoredRun, type Writing } from './store';
import { findOtherSeed, loadWeights, saveWeights, splitOf } from './weights';

const SLICE_SECONDS = 0.06;
const SAVE_SECONDS = 2;
/** Training goes on for this many times as long as the last view took, before the next one. */
const TRAINING_PER_VIEW = 5;

const now = () => performance.now() / 1000;

function free(data: unknown): void {
  for (const tensor of wg.tree.leaves(data)) tensor.dispose();
}

export class Trainer<D extends Demo, Data = unknown> {
  readonly #definition: Definition<D, Data>;
  readonly #send: (report: Report<D>) => void;
  #store!: RunStore<D>;
  #defaults!: D['settings'];
  #current?: Session<D>;
  /** What a change starts from: the present run's settings and data, or those of a run that awaits a download. */
  #basis!: Pick<StoredRun<D>, 'settings' | 'own'>;
  #loaded?: { data: Data };
  #isRunning = false;
  /** Whether the visitor set this run going, or it has trained for a while. One that a slider passes has done neither. */
  #isWanted = false;
  /** Whether it has taken steps that are not stored. */
  #isAhead = false;
  #stepsPerSecond: number | null = null;
  #storageNote: string | null = null;
  #sliceDue = 0;
  #viewDue = 0;
  #saveDue = 0;

  constructor(definition: Definition<D, Data>, send: (report: Report<D>) => void) {
    this.#definition = definition;
    this.#send = send;
  }

  /** The seconds until the next slice is due, or `null` if the run is not training. */
  get rest(): number | null {
    return this.#isRunning ? Math.max(0, this.#sliceDue - now()) : null;
  }

  get #session(): Session<D> {
    if (!this.#current) throw new Error('There is no run yet');
    return this.#current;
  }

  /**
   * Takes up the stored run, or else begins one. Nothing is stored until the visitor does something. If a download
   * fails there is no run, and a `change` to what needs no download begins one.
   */
  async open({ name, defaults, relaxedSimd, needsOwn }: Opening<D>) {
    await wg.init({ relaxedSimd });
    this.#store = new RunStore<D>(name, (settings, own) => this.#label({ ...defaults, ...settings }, own));
    [this.#defaults, this.#basis, this.#storageNote] = [defaults, { settings: defaults, own: null }, null];
    let view: D['view'] | undefined;
    let missing: string | null = null;
    try {
      view = await this.#resume().catch((error) => {
        if (error instanceof DownloadFailure) throw error;
        this.#storageNote = `A run from an earlier visit could not be opened, and is kept. ${explain(error)}`;
        return undefined;
      });
      if (!needsOwn) view ??= await this.#replace(defaults, null);
    } catch (error) {
      if (!(error instanceof DownloadFailure)) throw error;
      missing = messageOf(error);
    }
    await this.refresh();
    if (view) this.#report(view);
    const { settings, own } = this.#basis;
    const unopened = view ? null : this.#storageNote;
    return { relaxedSimd: wg.info().relaxedSimd, settings, own: own?.data ?? null, unopened, missing };
  }

  start(): void {
    [this.#isRunning, this.#isWanted] = [!this.#session.isOver, true];
    this.#report();
  }

  async pause(): Promise<void> {
    this.#isRunning = false;
    try {
      await this.#settle(this.#view());
    } catch (error) {
      this.#report();
      throw error;
    }
  }

  async step(): Promise<void> {
    if (!this.#session.isOver) this.#train(0);
    await this.pause();
  }

  async reset(): Promise<void> {
    await this.#catchUp();
    this.#isRunning = false;
    await this.change({});
  }

  /** A run that is training goes on training, with the change. */
  async change({ settings, own, carryOn, trains, isLink, forgets }: Change<D>): Promise<void> {
    const old = carryOn ? this.#current : undefined;
    if (!old) await this.#catchUp();
    const newOwn = own === undefined ? this.#basis.own : own === null ? null : { id: newId(), data: own };
    const wanted = { ...this.#basis.settings, ...settings };
    const view = await this.#replace(wanted, newOwn, (session) => old && session.carryOn(old));
    this.#isRunning = (this.#isRunning || trains === true) && !this.#session.isOver;
    if (!isLink) return this.#settle(view, { forgets });
    this.#store.defer();
    this.#saveDue = now() + SAVE_SECONDS;
    await this.refresh();
    this.#report(view);
  }

  /** Takes up a kept run, and gives its data. It becomes the main one, unless a link led to it. */
  async reopen(key: string, isLink: boolean): Promise<D['own'] | null> {
    await this.#catchUp();
    try {
      const view = await this.#resume(key);
      if (!view) throw new Error('Another tab has moved or discarded it');
      [this.#isRunning, this.#storageNote] = [false, null];
      if (!isLink && !this.#store.holdsMain) await this.#save({ claims: true });
      this.#report(view);
      return this.#basis.own?.data ?? null;
    } catch (cause) {
      throw new Error(`That run could not be opened. ${explain(cause)}`, { cause });
    } finally {
      await this.refresh();
    }
  }

  /** Makes this run the one that a visit opens. */
  claim(): Promise<void> {
    return this.#settle(undefined, { claims: true });
  }

  async discard(runs: Entry[]): Promise<void> {
    await this.#store.discard(runs).catch((cause) => {
      throw new Error(`Nothing was discarded. ${explain(cause)}`, { cause });
    });
    // There may now be room for a run that had none, and its data may have been stored with these alone.
    if (this.#current && (this.#storageNote || this.#basis.own)) await this.#settle();
    else this.#listKept();
  }

  /** Looks at what is stored, which other tabs change too. */
  async refresh(): Promise<void> {
    await this.#store.refresh();
    this.#listKept();
  }

  weights(): Uint8Array<ArrayBuffer> {
    const { run, settings, step, upload } = this.#session;
    if (!upload || upload.isTrusted) return saveWeights(run, splitOf(run, settings.seed));
    // Once they have trained here too, no data is known that they have not seen.
    return saveWeights(run, step ? {} : upload.split);
  }

  onnx(): Uint8Array {
    const { run } = this.#session;
    return this.#session.evaluating(() => {
      if (!run.toOnnx) throw new Error('This model has no ONNX form');
      return run.toOnnx();
    });
  }

  /** Begins a run from the weights in a file, on the split that they were trained on if the file tells it. */
  async upload(bytes: Uint8Array): Promise<void> {
    const { settings, run } = this.#session;
    const seed = findOtherSeed(run, bytes) ?? settings.seed;
    await this.#catchUp();
    const view = await this.#replace({ ...settings, seed }, this.#basis.own, (session) => {
      session.upload = loadWeights(session.run, bytes);
    });
    this.#isRunning = false;
    await this.#settle(view);
  }

  /** The visitor wants the score that was withheld. It is still in doubt. */
  scoreAnyway(): Promise<void> {
    const session = this.#session;
    session.upload &&= { ...session.upload, isScored: true };
    return this.#settle(this.#view());
  }

  inspect() {
    return this.#session.inspect();
  }

  ask(query: string, argument: unknown): unknown {
    return this.#session.evaluating(() => this.#session.run.queries[query](argument as never));
  }

  /** Trains for a moment, so that a call never waits long. An error pauses the run. */
  async slice(): Promise<void> {
    if (!this.#isRunning) return;
    try {
      this.#train(SLICE_SECONDS);
      const view = now() >= this.#viewDue || this.#session.isOver ? this.#view() : undefined;
      this.#isRunning = !this.#session.isOver;
      if (!this.#isRunning || (view && now() >= this.#saveDue)) await this.#save();
      this.#report(view);
    } catch (error) {
      this.#isRunning = false;
      this.#send({ kind: 'fault', message: messageOf(error) });
      this.#report();
    }
  }

  #train(seconds: number): void {
    const session = this.#session;
    const [start, firstStep, pace] = [now(), session.step, session.run.pace ?? Infinity];
    do session.advance();
    while (!session.isOver && now() - start < seconds && session.step - firstStep < pace * seconds);
    const taken = session.step - firstStep;
    const spent = Math.max(now() - start, taken / pace, 1e-4); // a browser's clock is coarse
    const speed = taken / spent;
    this.#sliceDue = start + spent;
    this.#stepsPerSecond = 0.8 * (this.#stepsPerSecond ?? speed) + 0.2 * speed;
    session.seconds += spent;
    this.#isAhead = true;
    this.#isWanted ||= session.seconds >= SAVE_SECONDS;
  }

  #view(session = this.#session): D['view'] | undefined {
    const start = now();
    const view = session.view();
    const end = now();
    // A view in the rest after a paced slice takes no time from the training.
    if (this.#isRunning && session.step) session.seconds += Math.max(0, end - Math.max(start, this.#sliceDue));
    this.#viewDue = end + TRAINING_PER_VIEW * (end - start);
    return view;
  }

  #label(settings: D['settings'], own: D['own'] | null): Label {
    const { title, brought = () => (own === null ? [] : [own]) } = this.#definition;
    return { title: `${title(settings, own)}, seed ${settings.seed}`, brought: brought(settings, own).map(digest) };
  }

  /** Takes up a stored run, by default the main one, and gives its view if there is such a run. */
  async #resume(key?: string): Promise<D['view'] | undefined> {
    let view: D['view'] | undefined;
    const use = async ({ id, own, checkpoint, ...stored }: StoredRun<D>, mayHideUpload: boolean) => {
      const settings = { ...this.#defaults, ...stored.settings };
      try {
        view = await this.#replace(settings, own, (session) => {
          const { run } = session;
          const fresh = mayHideUpload && digest(saveWeights(run));
          session.restore(checkpoint);
          session.id = id;
          if (fresh && fresh !== digest(saveWeights(run))) session.upload = { split: {}, isTrusted: !run.heldOut };
        });
      } catch (error) {
        if (!this.#current && error instanceof DownloadFailure) this.#basis = { settings, own };
        throw error;
      }
      return this.#session.upload;
    };
    await this.#store.open(use, key, this.#basis.own);
    return view;
  }

  /** Makes a new session, and gives its view. The old session stays until the new one has got that far. */
  async #replace(settings: D['settings'], own: Own<D> | null, prepare?: (session: Session<D>) => void) {
    const old = this.#loaded;
    const tell = (loading: Loading) => this.#send({ kind: 'loading', loading });
    const keepsData = old && own === this.#basis.own;
    const { data } = keepsData ? old : { data: await this.#definition.load(own?.data ?? null, tell) };
    let session: Session<D> | undefined;
    try {
      await this.#definition.complete?.(data, settings);
      session = new Session(settings, () => this.#definition.begin(data, settings));
      prepare?.(session);
      const view = this.#view(session);
      if (!view) throw new Error('Its weights are not finite');
      if (session.id !== this.#current?.id) this.#isWanted = this.#isAhead = false;
      this.#current?.dispose();
      if (!keepsData) free(old?.data);
      [this.#current, this.#basis, this.#loaded, this.#stepsPerSecond] = [session, { settings, own }, { data }, null];
      return view;
    } catch (error) {
      session?.dispose();
      if (!keepsData) free(data);
      throw error;
    }
  }

  /** Stores the latest steps of a run that is about to be left. */
  async #catchUp(): Promise<void> {
    if (this.#isAhead && this.#isWanted) await this.#save();
  }

  /** Saves before it reports, so that what the page says has stopped is also stored. */
  async #settle(view?: D['view'], writing?: Writing): Promise<void> {
    await this.#save(writing);
    this.#report(view);
  }

  async #save(writing?: Writing): Promise<void> {
    const session = this.#session;
    try {
      await this.#store.write({ ...this.#basis, id: session.id, checkpoint: session.save() }, writing);
      [this.#storageNote, this.#saveDue, this.#isAhead] = [null, now() + SAVE_SECONDS, false];
      this.#isWanted ||= session.step > 0;
    } catch (error) {
      this.#storageNote = `This run is lost if you begin another, and will not survive a reload. ${explain(error)}`;
      this.#saveDue = Infinity; // a failure may be slow, so it is tried again only when the run stops or is left
    }
    this.#listKept();
  }

  #listKept(): void {
    this.#send({ kind: 'kept', kept: this.#store.keptBeside(this.#current?.id) });
  }

  #phase(): Phase {
    const { hasDiverged, isOver, step } = this.#session;
    if (isOver) return hasDiverged ? 'diverged' : 'finished';
    if (this.#isRunning) return 'running';
    return step ? 'paused' : 'ready';
  }

  #report(view?: D['view']): void {
    const { id, settings, step, goodStep, seconds, loss, history, scoring } = this.#session;
    const figures = { stepsPerSecond: this.#stepsPerSecond, memory: wg.memory(), storageNote: this.#storageNote };
    const standing = { phase: this.#phase(), step, steps: settings.steps, goodStep, seconds, loss, history };
    const progress = { ...standing, ...figures, scoring };
    this.#send({ kind: 'progress', progress, shown: view && { runId: id, settings, view } });
  }
}
