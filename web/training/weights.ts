// A model's weights as a safetensors file: a plain state dict, which PyTorch reads too.
import * as wg from 'wengert';
import { nameFormat } from '../files/formats';
import { formatShape, messageOf } from '../ui/format';
import type { Demo, Run } from './demo';
import { digest } from './digest';
import type { Split, Upload } from './record';
import { MAX_SEED } from './settings';

type Weighted = Pick<Run<Demo>, 'model' | 'premises' | 'heldOut'>;

const heldOutOf = ({ heldOut }: Weighted) => heldOut && wg.scope(() => digest(heldOut()));

export const splitOf = (run: Weighted, seed: number): Split =>
  run.heldOut ? { seed: String(seed), held_out: heldOutOf(run) } : {};

const isAllFinite = (tensor: wg.Tensor) => Boolean(tensor.isfinite().all().item());

export const hasFiniteWeights = (model: wg.nn.Module): boolean =>
  wg.scope(() => Object.values(model.stateDict()).every(isAllFinite));

export const saveWeights = ({ model, premises }: Weighted, split: Split = {}): Uint8Array<ArrayBuffer> =>
  wg.scope(() => wg.io.saveSafetensors(model.stateDict(), { ...premises, ...split }));

function readFile(bytes: Uint8Array) {
  // The header's length, in 8 bytes, comes before its JSON.
  if (!/^.{4}\0{4}\s*\{/s.test(String.fromCharCode(...bytes.subarray(0, 64)))) {
    const isPage = /^\s*<(!doctype html|html)/i.test(new TextDecoder().decode(bytes.subarray(0, 64)));
    const kind = isPage ? 'an HTML page' : nameFormat(bytes);
    const what = `This is ${kind ? `${kind}, ` : ''}not a file of weights`;
    throw new Error(`${what}. Choose a .safetensors file, such as “Download weights” gives.`);
  }
  try {
    return wg.io.loadSafetensors(bytes);
  } catch (cause) {
    throw new Error(`The weights cannot be read: ${messageOf(cause).replace(/^loadSafetensors\S* /, '')}`, { cause });
  }
}

/** The seed that a file was trained with, if its held-out data is not this run's. The seed may be what splits the data. */
export function findOtherSeed(run: Weighted, bytes: Uint8Array): number | undefined {
  const { seed, held_out } = wg.scope(() => readFile(bytes).metadata);
  const isSeed = /^\d+$/.test(seed) && Number(seed) <= MAX_SEED;
  return isSeed && held_out && held_out !== heldOutOf(run) ? Number(seed) : undefined;
}

/** A file that states no premise, such as one from PyTorch, is taken on trust. */
function findOtherPremise(wanted: Record<string, string>, found: Record<string, string>): string | undefined {
  const name = Object.keys(wanted).find((name) => (found[name] ?? wanted[name]) !== wanted[name]);
  return name && `it is for another ${name}`;
}

/** The first way in which a file's tensors differ from a model's, in a visitor's terms. */
function findMisfit(model: wg.nn.Module, found: Record<string, wg.Tensor>): string | undefined {
  const wanted = model.stateDict();
  const shared = Object.entries(wanted).filter(([name]) => Object.hasOwn(found, name));
  // Some names may be left out. Loading the model's own values says which are needed, and changes nothing.
  const [missing] = model.loadStateDict(Object.fromEntries(shared), { strict: false }).missingKeys;
  if (missing !== undefined) return `it has no tensor named ${missing}`;
  for (const [name, { shape }] of shared) {
    const [theirs, ours] = [found[name].shape, shape].map(formatShape);
    if (theirs !== ours) return `its ${name} has the shape ${theirs}, not ${ours}`;
  }
  const surplus = Object.keys(found).find((name) => !Object.hasOwn(wanted, name));
  return surplus === undefined ? undefined : `the model has no place for its ${surplus.slice(0, 80)}`;
}

export function loadWeights(run: Weighted, bytes: Uint8Array): Upload {
  const { model, premises = {} } = run;
  return wg.scope(() => {
    const { tensors, metadata } = readFile(bytes);
    const misfit = findOtherPremise(premises, metadata) ?? findMisfit(model, tensors);
    if (misfit)
      throw new Error(
        `The file does not fit this model: ${misfit}. Pick the settings and the data that it was made with`,
      );
    model.loadStateDict(tensors);
    if (!hasFiniteWeights(model)) throw new Error('Some of the weights in the file are NaN or infinite');
    const { seed, held_out } = metadata;
    return {
      split: seed && held_out ? { seed, held_out } : {},
      isTrusted: !run.heldOut || held_out === heldOutOf(run),
    };
  });
}
