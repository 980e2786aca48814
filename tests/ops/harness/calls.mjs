// A call is `{ f, draw, free }`: a function from tensors to an array of tensors, `draw(example)` that makes its inputs,
// and the positions of the inputs that are differentiated. A call's derivatives are calls too, so any check can run
// on them.
import * as wg from 'wengert';
import { bind, choose, op } from '../../../dist/ops/call.js';
import { signatureOf } from '../../../dist/ops/signature.js';
import { inputsOf, isFloat, mapInputs, real, seedOf } from './inputs.mjs';

const { norm: linalgNorm, ...linalg } = wg.linalg;
export const exported = new Map([wg, wg.fft, linalg, { linalgNorm }].flatMap(Object.entries));
export const functionOf = (record) => (record.isInternal ? op(record.name) : exported.get(record.name));

export function tensorOf(input, seed) {
  return wg.tensor(input.values(seed), { shape: input.shape, dtype: input.dtype });
}

export const noiseLike = ({ shape, dtype }, seed) => tensorOf(real(...shape).with({ dtype }), seed);
export const asList = (result) => (result instanceof wg.Tensor ? [result] : Object.values(result));
export const floatsOf = (tensors) => tensors.filter((tensor) => isFloat(tensor.dtype));

export function callOf(record, args) {
  const inputs = inputsOf(args);
  const apply = functionOf(record);
  return {
    f: (...tensors) => asList(apply(...mapInputs(args, (_, i) => tensors[i]))),
    draw: (example = 0) => inputs.map((input, i) => tensorOf(input, seedOf(example, i))),
    free: inputs.flatMap((input, i) => (isFloat(input.dtype) && !input.isFixed ? [i] : [])),
  };
}

/** The float outputs as a function of the free inputs alone, and those inputs. */
export function restrict({ f, free }, inputs) {
  const g = (...chosen) => floatsOf(f(...inputs.map((input, i) => chosen[free.indexOf(i)] ?? input)));
  return [g, free.map((i) => inputs[i])];
}

/** A call with more inputs, shaped like `models`, that gives `derive(g, primals, those inputs)`. */
function derivative(call, models, derive) {
  const count = call.draw().length;
  return {
    f: (...inputs) => derive(...restrict(call, inputs.slice(0, count)), inputs.slice(count)),
    draw: (example = 0) => [
      ...call.draw(example),
      ...models.map((model, i) => noiseLike(model, seedOf(example, count + i))),
    ],
    free: [...call.free, ...models.map((_, i) => count + i)],
  };
}

/** From the inputs and the cotangents to the gradients. */
export const reverse = (call) =>
  derivative(call, floatsOf(call.f(...call.draw())), (g, primals, cotangents) => wg.vjp(g, ...primals)[1](cotangents));

/** From the inputs and the tangents to the tangents of the outputs. */
export const forward = (call) =>
  derivative(call, restrict(call, call.draw())[1], (g, primals, tangents) => wg.jvp(g, primals, tangents)[1]);

/** All the params of a record's op, those of its extension too. */
export function paramsOf({ name }) {
  const signature = signatureOf(name);
  return (signature.extension ?? signature).params;
}

/** The signature that a call with these arguments goes to. */
export function signatureFor({ name }, args) {
  const signature = signatureOf(name);
  return signature.extension ? choose(signature, bind(signature.extension, args)) : signature;
}
