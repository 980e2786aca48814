import { render } from 'preact';
import { Explorer } from './Explorer';

render(<Explorer />, document.getElementById('app') as HTMLElement);
