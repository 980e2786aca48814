// The page's handle on the worker that trains its model.
import { messageOf } from '../ui/format';
import { onSuccess, reportSuccess } from '../ui/problem';
import type { Demo, Loading } from './demo';
import type { Change, Progress, Report } from './protocol';
import type { Kept } from './store';
import type { Trainer } from './trainer';

export interface State<D extends Demo> {
  /** As the visitor last asked for them, so they may be a moment ahead of `view`. */
  settings: D['settings'];
  own: D['own'] | null;
  /** `null` until the worker is ready. */
  view: D['view'] | null;
  /** Changes with each new run, so it is the `key` for whatever shows something of the model before. */
  runId: string | null;
  kept: Kept;
  progress: Progress | null;
  loading: Loading | null;
  relaxedSimd: boolean | null;
  /** Whether the worker has yet to finish something that the visitor asked for. */
  isBusy: boolean;
  /** Why the last request came to nothing. */
  problem: string | null;
  /** Why a demo that `needsOwn` could not open its stored run. */
  unopened: string | null;
  /** Why there is no run. If `canRetry`, the worker is sound: `open` tries again, and other data may do as well. */
  failure: { message: string; canRetry: boolean } | null;
}

export interface Options<D extends Demo> {
  /** Names the stored run and the weights' file. */
  name: string;
  /** It calls `serveTraining`. */
  worker: Worker;
  defaults: D['settings'];
  /** The demo ships no data, so there is no run before a `change` that gives `own` and every setting. */
  needsOwn?: boolean;
  /** Adds to each change what follows from it, whichever control it came from. */
  revise?(change: Change<D>, state: State<D>): Change<D>;
}

type Method = Exclude<keyof Trainer<Demo>, 'rest' | 'slice'>;
type Result<D extends Demo, M extends Method> = Awaited<ReturnType<Trainer<D>[M]>>;
export type Argument<D extends Demo, Q extends keyof D['queries']> = Parameters<D['queries'][Q]>[0];
export type Answer<D extends Demo, Q extends keyof D['queries']> = ReturnType<D['queries'][Q]>;

export const isSame = (a: object, b: object) => JSON.stringify(a) === JSON.stringify(b);

export class Training<D extends Demo> {
  readonly name: string;
  readonly defaults: D['settings'];
  state: State<D>;
  readonly #worker: Worker;
  readonly #needsOwn: boolean;
  readonly #revise: Options<D>['revise'];
  readonly #listeners = new Set<() => void>();
  readonly #calls: { resolve(value: never): void; reject(error: Error): void }[] = [];
  #requests = 0;
  /** The settings of the run in the worker. */
  #settled: D['settings'];
  #turn: Promise<unknown> = Promise.resolve();
  #unsent?: { change: Change<D>; done: Promise<void> };
  #openChanges = 0;

  constructor({ name, worker, defaults, needsOwn = false, revise }: Options<D>) {
    this.#revise = revise;
    this.#needsOwn = needsOwn;
    this.name = name;
    this.defaults = this.#settled = defaults;
    const nothing = { own: null, view: null, progress: null, relaxedSimd: null, problem: null, failure: null };
    this.state = {
      settings: defaults,
      isBusy: true,
      loading: null,
      unopened: null,
      runId: null,
      kept: { runs: [] },
      ...nothing,
    };
    this.#worker = worker;
    worker.onmessage = ({ data }) => this.#receive(data);
    worker.onerror = () => this.#fail('The worker that trains the model did not start.');
    onSuccess(() => this.#update({ problem: null }));
    this.open();
  }

  /** Loads the engine, the data and the stored run. `?simd=plain` asks for the engine's plain build. */
  open(): void {
    const { name, defaults } = this;
    const relaxedSimd = new URLSearchParams(location.search).get('simd') !== 'plain';
    this.#update({ failure: null, loading: null });
    this.#inTurn(async () => {
      try {
        const opening = { name, defaults, relaxedSimd, needsOwn: this.#needsOwn };
        const { missing, settings, ...opened } = await this.#call('open', opening);
        this.#settle(settings);
        this.#update({ ...opened, failure: missing ? { message: missing, canRetry: true } : null });
      } catch (error) {
        this.#update({ failure: this.state.failure ?? { message: messageOf(error), canRetry: true } });
      }
    });
  }

  /** Calls `listener` at each change of `state`, until the function that it gives is called. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Has the worker do something, after what was asked before. If it is refused, the run is as it was. */
  request<M extends Exclude<Method, 'open' | 'change' | 'reopen' | 'ask'>>(
    method: M,
    ...args: Parameters<Trainer<D>[M]>
  ) {
    return this.#inTurn(() => this.#act(method, ...args));
  }

  /** Goes back to a kept run, and the workbench shows a refusal. */
  reopen(key: string, { isLink = false } = {}): void {
    this.attempt(() => this.#inTurn(async () => this.#update({ own: await this.#act('reopen', key, isLink) })));
  }

  /**
   * Changes the settings or the data. If that is refused, the run is as it was, and the caller shows the error. Changes
   * that come faster than the worker takes them, as from a slider, are merged.
   */
  change(asked: Change<D>): Promise<void> {
    const change = this.#revise?.(asked, this.state) ?? asked;
    const settings = { ...this.#unsent?.change.settings, ...change.settings } as Partial<D['settings']>;
    this.#update({ settings: { ...this.state.settings, ...settings } });
    if (this.#unsent) {
      const earlier = this.#unsent.change;
      this.#unsent.change = { ...earlier, ...change, settings, carryOn: earlier.carryOn && change.carryOn };
    } else {
      this.#openChanges++;
      this.#unsent = { change, done: this.#inTurn(() => this.#sendChange()) };
    }
    return this.#unsent.done;
  }

  /** `change` for a control: it begins a new run with these settings, and the workbench shows a refusal. */
  configure(settings: Partial<D['settings']>, { carryOn = false } = {}): void {
    this.attempt(() => this.change({ settings, carryOn }));
  }

  /** Does some work, and shows in the workbench why it failed, if it does. */
  async attempt(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#update({ problem: messageOf(error) });
    }
  }

  /** Puts one of the demo's queries to the model as it stands. */
  ask<Q extends keyof D['queries'] & string>(query: Q, argument: Argument<D, Q>): Promise<Answer<D, Q>> {
    return this.#call('ask', query, argument) as Promise<Answer<D, Q>>;
  }

  async #sendChange(): Promise<void> {
    const change = this.#unsent?.change ?? {};
    this.#unsent = undefined;
    try {
      await this.#act('change', change);
      if (change.own !== undefined) this.#update({ own: change.own });
    } finally {
      if (--this.#openChanges === 0) this.#update({ settings: this.#settled });
    }
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    this.#requests++;
    this.#update({ isBusy: true, problem: null });
    const done = this.#turn.then(work).finally(() => this.#update({ isBusy: --this.#requests > 0 }));
    this.#turn = done.catch(() => {});
    return done;
  }

  /** A call that the visitor asked for. */
  async #act<M extends Method>(method: M, ...args: Parameters<Trainer<D>[M]>): Promise<Result<D, M>> {
    const result = await this.#call(method, ...args);
    reportSuccess();
    return result;
  }

  #call<M extends Method>(method: M, ...args: Parameters<Trainer<D>[M]>): Promise<Result<D, M>> {
    return new Promise((resolve, reject) => {
      const { failure, relaxedSimd } = this.state;
      if (failure && (!failure.canRetry || relaxedSimd === null)) throw new Error(failure.message);
      this.#worker.postMessage({ method, args });
      this.#calls.push({ resolve, reject });
    });
  }

  #receive(report: Report<D>): void {
    if (report.kind === 'answer') this.#calls.shift()?.resolve(report.value as never);
    else if (report.kind === 'refusal') this.#calls.shift()?.reject(new Error(report.message));
    else if (report.kind === 'loading') this.#update({ loading: report.loading });
    else if (report.kind === 'kept') this.#update({ kept: report.kept });
    else if (report.kind === 'fault') this.#update({ problem: `An error paused the run. ${report.message}` });
    else {
      const { progress, shown } = report;
      if (shown) this.#settle(shown.settings);
      this.#update({ progress, ...(shown && { view: shown.view, runId: shown.runId, failure: null }) });
    }
  }

  #settle(settings: D['settings']): void {
    if (!isSame(settings, this.#settled)) this.#settled = settings;
    if (!this.#openChanges) this.state = { ...this.state, settings: this.#settled };
  }

  #fail(message: string): void {
    this.#worker.terminate();
    this.#update({ failure: { message, canRetry: false }, isBusy: false });
    for (const call of this.#calls.splice(0)) call.reject(new Error(message));
  }

  #update(news: Partial<State<D>>): void {
    this.state = { ...this.state, ...news };
    for (const listener of this.#listeners) listener();
  }
}
