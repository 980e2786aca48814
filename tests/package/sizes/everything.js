import * as wg from 'wengert';

globalThis.wg = wg;
