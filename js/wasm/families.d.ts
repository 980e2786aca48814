// The build writes this file from the C, with scripts/lib/interface.mjs. Do not edit it.

import type * as wasm from '../engine/interface.js';
import type { Family } from './family.js';

export declare const codegen: Family<wasm.CodegenExports, wasm.CodegenImports>;
export declare const control: Family<wasm.ControlExports, wasm.ControlImports>;
export declare const fft: Family<wasm.FftExports, wasm.FftImports>;
export declare const functional: Family<wasm.FunctionalExports, wasm.FunctionalImports>;
export declare const images: Family<wasm.ImagesExports, wasm.ImagesImports>;
export declare const linalg: Family<wasm.LinalgExports, wasm.LinalgImports>;
export declare const program: Family<wasm.ProgramExports, wasm.ProgramImports>;
export declare const recurrent: Family<wasm.RecurrentExports, wasm.RecurrentImports>;
export declare const special: Family<wasm.SpecialExports, wasm.SpecialImports>;
export declare const tuned: Family<wasm.TunedExports, wasm.TunedImports>;
