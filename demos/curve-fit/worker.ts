import { serveSandbox } from '../../web/sandbox/serve';
import { fit } from './fit';

serveSandbox(fit);
