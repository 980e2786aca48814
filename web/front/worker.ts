import { serveSandbox } from '../sandbox/serve';
import { differentiate } from './derivative';

serveSandbox(differentiate);
