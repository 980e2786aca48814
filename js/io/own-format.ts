// Wengert's own files are safetensors with a format and a version in their metadata, and sections of tensors.
// What a user has stored must open in every later release: to change a format, raise its version and go on reading the old.
import { describe } from '../base/checks.js';
import { fail } from '../base/errors.js';
import type { StateDict } from '../tree/state-dict.js';
import type { Bytes } from './bytes.js';
import { readSafetensors, type Safetensors, writeSafetensors } from './safetensors.js';

export interface OwnFormat {
  name: string;
  /** The version that is written, and the newest that is read. */
  version: number;
  /** The function that writes it. */
  writer: string;
}

const FORMAT = 'wengert.format';
const VERSION = 'wengert.version';

/** Each tensor is stored as `section.name`. */
export function writeOwn(
  op: string,
  format: OwnFormat,
  sections: Record<string, StateDict>,
  metadata: Record<string, string>,
): Uint8Array<ArrayBuffer> {
  const tensors = Object.entries(sections).flatMap(([section, record]) =>
    Object.entries(record).map(([name, tensor]) => [`${section}.${name}`, tensor]),
  );
  const stamp = { [FORMAT]: format.name, [VERSION]: String(format.version) };
  return writeSafetensors(op, Object.fromEntries(tensors), { ...stamp, ...metadata });
}

/** A file that has been found to be of its format. Make it inside a scope, which frees its tensors. */
export class OwnFile {
  readonly #content: Safetensors;

  constructor(
    readonly op: string,
    { name, version, writer }: OwnFormat,
    bytes: Bytes,
  ) {
    this.#content = readSafetensors(op, bytes);
    const found = this.#content.metadata[FORMAT];
    if (found !== name) {
      const held = found ? `the format ${describe(found)}` : 'plain tensors, which loadSafetensors() reads';
      fail('Format', op, `the file was not written by ${writer}(): it holds ${held}`);
    }
    const stored = Number(this.note(VERSION, /^[1-9]\d*$/));
    if (stored > version) {
      const why = `the file has format version ${stored}, which is newer than the ${version} that this release reads`;
      fail('Format', op, `${why}. Upgrade wengert`);
    }
  }

  damaged(why: string): never {
    return fail('Format', this.op, `the file is damaged: ${why}`);
  }

  /** An entry of the metadata, which must match `pattern`. One that is missing counts as empty. */
  note(key: string, pattern: RegExp): string {
    const text = this.#content.metadata[key] ?? '';
    return pattern.test(text) ? text : this.damaged(`its metadata has ${describe(text)} for "${key}"`);
  }

  /** The tensors of each section, which must be all that the file has. */
  sections(names: readonly string[]): StateDict[] {
    const sections = new Map<string, StateDict>(names.map((name) => [name, Object.create(null)]));
    for (const [key, tensor] of Object.entries(this.#content.tensors)) {
      const [, name, rest] = /^([^.]*)\.(.*)$/s.exec(key) ?? [];
      const section = sections.get(name) ?? this.damaged(`the tensor ${describe(key)} has no place in it`);
      section[rest] = tensor;
    }
    return names.map((name) => sections.get(name) as StateDict);
  }
}
