// The peers that an application brings with it.
import { APPLICATIONS } from '../applications/index.mjs';

export function start() {}

export const stepper = ({ name }, _engine, peer) => APPLICATIONS[name].peers[peer].stepper();
