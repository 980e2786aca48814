// Every check that a record drives. Each has the samples that it applies to, and what it does with one.
// A sample is `{ record, class, kind, args, index, call }`.
import { callOf, forward, reverse, signatureFor } from '../harness/calls.mjs';
import { inputsOf, realOf } from '../harness/inputs.mjs';
import { samplesOf } from '../harness/samples.mjs';
import { derivativesOfVmap, emptyBatch, nestedVmap, vmapAgainstLoop, vmapOfDerivatives } from './batching.mjs';
import { compiledAgainstEager, refusesTracing } from './compiled.mjs';
import { underFloat64Default } from './default-dtype.mjs';
import {
  adjointIdentity,
  againstDifferences,
  cutsThePath,
  refusesGradient,
  secondOrder,
  thirdOrder,
} from './derivatives.mjs';
import { againstPyTorch } from './pytorch.mjs';
import { examplesDrawTheirOwn, followsTheSeed, seeded } from './randomness.mjs';
import { onViews } from './strides.mjs';
import { asText, hasProgramDtypes, printedDerivatives } from './text.mjs';

const isRandom = ({ record }) => !record.torch;
const isPure = (sample) => !isRandom(sample);
const takesTensors = ({ args, kind }) => kind !== 'dtype' && inputsOf(args).length > 0;
const isInFloat64 = ({ args }) => inputsOf(args).every((input) => realOf(input.dtype) !== 'float32');
const isInFloat32 = ({ args, kind }) =>
  kind !== 'dtype' && inputsOf(args).some((input) => realOf(input.dtype) === 'float32');
const isSmooth = ({ kind }) => kind === 'smooth';
const hasFreeInputs = ({ call, kind }) => kind !== 'dtype' && call.free.length > 0;
const isStepwise = (sample) => sample.class === 'piecewise constant';
const isCut = ({ record }) => record.cutsThePath;
const isDifferentiable = (sample) => hasFreeInputs(sample) && !isStepwise(sample) && !isCut(sample);
const readsValues = ({ record }) => record.readsValues;
const isTraceable = (sample) => !readsValues(sample);
const isOrdinary = ({ kind }) => kind !== 'dtype';

const onCall = (check) => (sample) => check(isRandom(sample) ? seeded(sample.call) : sample.call);
const smoothIn64 = [isDifferentiable, isSmooth, isInFloat64];

/** [name, conditions on a sample, check] */
export const CHECKS = [
  ['PyTorch', [isPure], againstPyTorch],
  ['finite differences', smoothIn64, onCall(againstDifferences)],
  ['adjoint identity', [isDifferentiable, isInFloat64], onCall(adjointIdentity)],
  ['second order', smoothIn64, onCall(secondOrder)],
  ['third order', smoothIn64, onCall(thirdOrder)],
  ['refusal', [hasFreeInputs, isStepwise, isSmooth], refusesGradient],
  ['cut path', [hasFreeInputs, isCut, isSmooth], cutsThePath],
  ['vmap', [isTraceable, isPure, takesTensors], onCall(vmapAgainstLoop)],
  ['empty batch', [isTraceable, takesTensors], ({ call }) => emptyBatch(call)],
  ['nested vmap', [isTraceable, isPure, takesTensors, isInFloat64], onCall(nestedVmap)],
  ['derivatives of vmap', [isTraceable, isPure, ...smoothIn64], onCall(derivativesOfVmap)],
  ['vmap of derivatives', [isTraceable, isPure, ...smoothIn64], onCall(vmapOfDerivatives)],
  ['views', [takesTensors], onCall(onViews)],
  ['gradients on views', [isTraceable, isDifferentiable, isSmooth], onCall((call) => onViews(reverse(call)))],
  ['compiled', [isTraceable], ({ call }) => compiledAgainstEager(call)],
  ['compiled gradients', [isTraceable, isDifferentiable], ({ call }) => compiledAgainstEager(reverse(call))],
  ['default dtype', [isInFloat32], onCall(underFloat64Default)],
  [
    'gradients under a default dtype',
    [isDifferentiable, isInFloat32],
    onCall((call) => underFloat64Default(reverse(call))),
  ],
  [
    'tangents under a default dtype',
    [isDifferentiable, isInFloat32],
    onCall((call) => underFloat64Default(forward(call))),
  ],
  ['as text', [isOrdinary, hasProgramDtypes], asText],
  ['printed derivatives', [isTraceable, isDifferentiable, hasProgramDtypes], printedDerivatives],
  ['no tracing', [readsValues, isOrdinary], onCall(refusesTracing)],
  ['seeding', [isRandom, isOrdinary], ({ call }) => followsTheSeed(call)],
  ['random under vmap', [isRandom, isOrdinary], ({ call }) => examplesDrawTheirOwn(call)],
];

export const CHECK_NAMES = CHECKS.map(([name]) => name);

/** Each `{ name, check, sample }` that a record calls for. */
export function trialsOf(record) {
  return samplesOf(record).flatMap(({ kind, args }, index) => {
    const sample = { record, class: signatureFor(record, args).class, kind, args, index, call: callOf(record, args) };
    return CHECKS.filter(([, conditions]) => conditions.every((holds) => holds(sample))).map(([name, , check]) => ({
      name,
      check,
      sample,
    }));
  });
}
