import { WengertError } from 'wengert';
import { complain } from '../../web/formula/complain';
import { serveSandbox } from '../../web/sandbox/serve';
import { fit, type Request } from './fit';

serveSandbox((request: Request) => {
  try {
    return fit(request);
  } catch (error) {
    if (!(error instanceof WengertError && error.kind === 'OutOfMemory')) throw error;
    complain('Limit', 'This fit needs more memory than the page has. Use fewer points, or fewer parameters.');
  }
});
