// What is a program, and most likely not the one that was meant.
import type { Snapshot } from '../tape/snapshot';
import { callIn, linesOf } from './text';

/** A sentence on each `max(x, 0)`, whose 0 is a dim. With the program's tape, also any other dim of a scalar. */
export function slipsIn(text: string, snapshot?: Snapshot | null): string[] {
  const nodes = snapshot?.nodes ?? [];
  const isOfScalar = (line: number, column: number) =>
    nodes.some(
      ({ op, source, inputs }) =>
        /^(max|min)$/.test(op) &&
        source?.line === line &&
        source.column === column &&
        !nodes[inputs[0]].value.shape.length,
    );
  return linesOf(text).flatMap((code, i) =>
    [...code.split('#')[0].matchAll(/(?<![\p{L}\p{N}_])(max|min)\s*\(/gu)].flatMap(({ index = 0 }) => {
      const call = callIn(code.slice(index));
      if (call?.args.length !== 2) return [];
      const [op, x, dim] = [call.name, ...call.args];
      if (!/^0(\.0*)?$/.test(dim) && (dim.includes('=') || !isOfScalar(i + 1, index + 1))) return [];
      return `On line ${i + 1}, the ${dim} in \`${op}(${x}, ${dim})\` is a dim. To compare with the number ${dim}, write \`${op}imum(${x}, ${dim})\`. If you mean the dim, write \`dim=${dim}\`.`;
    }),
  );
}
