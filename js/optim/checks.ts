import { reject } from '../base/checks.js';
import { Module } from '../nn/module.js';
import { Optimizer } from './optimizer.js';

export const checkModel = (op: string, name: string, value: unknown): Module =>
  value instanceof Module ? value : reject(op, name, 'a wg.nn.Module', value);

export const checkOptimizer = (op: string, name: string, value: unknown): Optimizer =>
  value instanceof Optimizer ? value : reject(op, name, 'an optimizer, such as new wg.optim.Adam(...)', value);
