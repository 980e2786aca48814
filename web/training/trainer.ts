// What a demo's page can ask of its worker. The calls come one at a time, between slices of training.
import * as wg from 'wengert';
import { messageOf } from '../ui/format';
import type { Definition, Demo, Loading } from './demo';
import { DownloadFailure } from './download';
import type { Change, Opening, Phase, Report } from './protocol';
import { Session } from './session';
import { type Own, RunStore } from './store';
import { loadWeights, saveWeights } from './weights';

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
  #session!: Session<D>;
  #source?: { own: Own<D> | null; data: Data };
  #isRunning = false;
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

  /** Takes up the stored run, or else begins one. Nothing is stored until the visitor does something. */
  async open({ name, defaults, relaxedSimd, needsOwn }: Opening<D>) {
    await wg.init({ relaxedSimd });
    [this.#store, this.#storageNote] = [new RunStore(name), null];
    const resumed = await this.#resume(defaults).catch((error) => {
      if (error instanceof DownloadFailure) throw error; // a fresh run would be stored over one that is sound
      this.#storageNote = `A run from an earlier visit could not be opened. ${messageOf(error)}`;
    });
    const waits = needsOwn && !resumed;
    if (!waits) this.#report(resumed ?? (await this.#replace(defaults, null)));
    const unopened = waits ? this.#storageNote : null;
    return { relaxedSimd: wg.info().relaxedSimd, own: this.#source?.own?.data ?? null, unopened };
  }

  start(): void {
    this.#isRunning = !this.#session.isOver;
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
    this.#isRunning = false;
    await this.change({});
  }

  /** A run that is training goes on training, with the change. */
  async change({ settings, own, carryOn }: Change<D>): Promise<void> {
    const old = this.#session;
    const checkpoint = carryOn && !old.hasDiverged ? old.save() : undefined;
    const id = crypto.getRandomValues(new Uint32Array(2)).join('-');
    const newOwn = own === undefined ? undefined : own === null ? null : { id, data: own };
    const view = await this.#replace({ ...old?.settings, ...settings }, newOwn, (session) => {
      if (checkpoint) session.restore(checkpoint);
    });
    this.#isRunning &&= !this.#session.isOver;
    await this.#settle(view);
  }

  weights(): Uint8Array<ArrayBuffer> {
    return saveWeights(this.#session.run);
  }

  onnx(): Uint8Array {
    const { run } = this.#session;
    return this.#session.evaluating(() => {
      if (!run.toOnnx) throw new Error('This model has no ONNX form');
      return run.toOnnx();
    });
  }

  /** Begins a run from the weights in a file. */
  async upload(bytes: Uint8Array): Promise<void> {
    const view = await this.#replace(this.#session.settings, undefined, ({ run }) => loadWeights(run, bytes));
    this.#isRunning = false;
    await this.#settle(view);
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

  async #resume(defaults: D['settings']): Promise<D['view'] | undefined> {
    const stored = await this.#store.read();
    if (!stored) return undefined;
    const { settings, own, checkpoint } = stored;
    return this.#replace({ ...defaults, ...settings }, own, (session) => session.restore(checkpoint));
  }

  /**
   * Makes a new session, on the present data if `own` is undefined, and gives its view. The old session stays until the
   * new one has got that far.
   */
  async #replace(settings: D['settings'], own: Own<D> | null | undefined, prepare?: (session: Session<D>) => void) {
    const old = this.#source;
    const keepsData = old && (own === undefined || own === old.own);
    const tell = (loading: Loading) => this.#send({ kind: 'loading', loading });
    const source = keepsData ? old : { own: own ?? null, data: await this.#definition.load(own?.data ?? null, tell) };
    let session: Session<D> | undefined;
    try {
      session = new Session(settings, () => this.#definition.begin(source.data, settings));
      prepare?.(session);
      const view = this.#view(session);
      if (!view) throw new Error('Its weights are not finite');
      this.#session?.dispose();
      if (!keepsData) free(old?.data);
      [this.#session, this.#source, this.#stepsPerSecond] = [session, source, null];
      return view;
    } catch (error) {
      session?.dispose();
      if (!keepsData) free(source.data);
      throw error;
    }
  }

  /** Saves before it reports, so that what the page says has stopped is also stored. */
  async #settle(view?: D['view']): Promise<void> {
    await this.#save();
    this.#report(view);
  }

  /** A diverged run is not saved, so a reload goes back to before it diverged. */
  async #save(): Promise<void> {
    const session = this.#session;
    if (session.hasDiverged) return;
    try {
      const own = this.#source?.own ?? null;
      await this.#store.write({ settings: session.settings, own, checkpoint: session.save() });
      [this.#storageNote, this.#saveDue] = [null, now() + SAVE_SECONDS];
    } catch (error) {
      const why = (error as Error | null)?.name === 'QuotaExceededError' ? 'The storage is full.' : messageOf(error);
      // It is tried again only when the run stops, since a failure may be slow.
      [this.#storageNote, this.#saveDue] = [`This run will not survive a reload. ${why}`, Infinity];
    }
  }

  #phase(): Phase {
    const { hasDiverged, isOver, step } = this.#session;
    if (isOver) return hasDiverged ? 'diverged' : 'finished';
    if (this.#isRunning) return 'running';
    return step ? 'paused' : 'ready';
  }

  #report(view?: D['view']): void {
    const { settings, step, seconds, loss, history } = this.#session;
    const figures = { stepsPerSecond: this.#stepsPerSecond, memory: wg.memory(), storageNote: this.#storageNote };
    const progress = { phase: this.#phase(), step, steps: settings.steps, seconds, loss, history, ...figures };
    this.#send({ kind: 'progress', progress, shown: view && { settings, view } });
  }
}
