// A model's weights as a safetensors file: a plain state dict, which PyTorch reads too.
import * as wg from 'wengert';
import { formatShape } from '../ui/format';
import type { Demo, Run } from './demo';

type Weighted = Pick<Run<Demo>, 'model' | 'premises'>;

const isAllFinite = (tensor: wg.Tensor) => Boolean(tensor.isfinite().all().item());

export const hasFiniteWeights = (model: wg.nn.Module): boolean =>
  wg.scope(() => Object.values(model.stateDict()).every(isAllFinite));

export const saveWeights = ({ model, premises }: Weighted): Uint8Array<ArrayBuffer> =>
  wg.scope(() => wg.io.saveSafetensors(model.stateDict(), premises));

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

export function loadWeights({ model, premises = {} }: Weighted, bytes: Uint8Array): void {
  wg.scope(() => {
    const { tensors, metadata } = wg.io.loadSafetensors(bytes);
    const misfit = findOtherPremise(premises, metadata) ?? findMisfit(model, tensors);
    if (misfit)
      throw new Error(
        `The file does not fit this model: ${misfit}. Pick the settings and the data that it was made with`,
      );
    model.loadStateDict(tensors);
    if (!hasFiniteWeights(model)) throw new Error('Some of the weights in the file are NaN or infinite');
  });
}
