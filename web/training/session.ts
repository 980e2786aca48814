// One run of a demo, from its first weights on: its steps, its history and whether it has diverged.
import * as wg from 'wengert';
import { takeSnapshot } from '../tape/snapshot';
import type { Demo, Run } from './demo';
import { Fallback } from './fallback';
import { copyHistory, emptyHistory, extend } from './history';
import type { Scoring } from './protocol';
import { type Checkpoint, newId, stepOf } from './record';
import { checkSettings } from './settings';
import { hasFiniteWeights } from './weights';

/** A loss this many times the largest of 1, the first loss and an outlier's has diverged. */
const BLOW_UP = 100;

export class Session<D extends Demo> {
  readonly settings: D['settings'];
  readonly run: Run<D>;
  /** A session that goes on with another's run has its id too. */
  id = newId();
  step = 0;
  seconds = 0;
  loss: number | null = null;
  history = emptyHistory();
  hasDiverged = false;
  upload: Checkpoint['upload'];
  #fallback = new Fallback();

  constructor(settings: D['settings'], begin: () => Run<D>) {
    checkSettings(settings);
    this.settings = settings;
    this.#seed(0);
    this.run = begin();
  }

  get isOver(): boolean {
    return this.hasDiverged || this.step >= this.settings.steps;
  }

  get goodStep(): number {
    return stepOf(this.#fallback.good?.history) ?? 0;
  }

  get scoring(): Scoring {
    if (!this.upload || this.upload.isTrusted) return 'sound';
    return this.run.splitsBySeed && !this.upload.isScored ? 'withheld' : 'suspect';
  }

  advance(): void {
    const { run, step, history } = this;
    const loss = this.#fallback.watch(this.save.bind(this), () => {
      run.optimizer.lr = run.schedule?.(step) ?? this.settings.lr;
      this.#seed(step + 1);
      return wg.scope(() => run.step(step));
    });
    const soundLoss = Math.max(1, history.training.points[0]?.loss ?? loss, run.outlierLoss ?? 0);
    this.hasDiverged = !Number.isFinite(loss) || loss > BLOW_UP * soundLoss;
    this.loss = loss;
    extend(history.training, ++this.step, loss);
  }

  /** There is no view of a diverged model. */
  view(): D['view'] | undefined {
    this.hasDiverged ||= !hasFiniteWeights(this.run.model);
    if (this.hasDiverged) return undefined;
    this.#seed(0);
    const view = this.evaluating(() => this.run.view(this.step, this.scoring === 'withheld'));
    if (view.heldOutLoss !== undefined) extend(this.history.heldOut, this.step, view.heldOutLoss);
    return view;
  }

  evaluating<T>(work: () => T): T {
    this.run.model.eval();
    try {
      return wg.scope(work);
    } finally {
      this.run.model.train();
    }
  }

  /** The tape of the step that comes next: its batch, its weights and its random draws. */
  inspect() {
    const { run, step } = this;
    return wg.scope(() => {
      const before = run.model.stateDict();
      try {
        this.#seed(step + 1);
        const tape = new wg.Tape();
        const named = tape.run(() => run.forward(step));
        const snapshot = takeSnapshot(tape, named.loss, { names: { ...run.model.parameters(), ...named } });
        return { step: step + 1, loss: named.loss.item(), snapshot };
      } finally {
        run.model.loadStateDict(before); // a forward pass may move running statistics
      }
    });
  }

  /** The run as it stands, or if it has diverged, as it last stood well. */
  save(): Checkpoint {
    if (this.hasDiverged && this.#fallback.good) return this.#fallback.good;
    const { run, step, history, seconds, loss, upload } = this;
    const training = wg.io.saveTraining({ model: run.model, optimizer: run.optimizer, step });
    return { training, history: copyHistory(history), seconds, loss, ...(upload && { upload }) };
  }

  restore({ training, history, seconds, loss, upload }: Checkpoint): void {
    const { step } = wg.io.loadTraining(training, { model: this.run.model, optimizer: this.run.optimizer });
    Object.assign(this, { step, history: copyHistory(history), seconds, loss, upload });
  }

  /** Takes over another session's run. */
  carryOn(old: Session<D>): void {
    this.restore(old.save());
    [this.id, this.#fallback] = [old.id, new Fallback(old.#fallback.good)];
  }

  dispose(): void {
    this.run.dispose();
    this.run.optimizer.dispose();
    this.run.model.dispose();
  }

  /** Each step has a stream of random numbers to itself. Stream 0 is for the first weights and for views. */
  #seed(stream: number): void {
    wg.manualSeed(this.settings.seed * 2 ** 32 + stream);
  }
}
