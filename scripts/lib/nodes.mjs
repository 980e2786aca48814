// The Nodes that the package is tested in.
import fs from 'node:fs';
import path from 'node:path';
import { cache, installFromConda } from './conda.mjs';

/** The oldest that it supports, and the newest. */
export const NODE_VERSIONS = [20, 26];

/** @param {number} version */
const pathOf = (version) =>
  process.versions.node.startsWith(`${version}.`)
    ? process.execPath
    : path.join(cache, `node-${version}`, 'bin', 'node');

/**
 * The path of that major version, if it is the running one or is in the cache.
 * @param {number} version
 */
export const findNode = (version) => [pathOf(version)].find(fs.existsSync);

/** Installs those that are missing, if this machine has a conda. */
export function installNodes() {
  for (const version of NODE_VERSIONS) installFromConda(pathOf(version), [`nodejs=${version}`]);
}
