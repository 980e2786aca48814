// The worker that reads files, since a large one takes seconds.
import type { TableOptions } from '../../web/files/csv/options';
import { openSheet } from './sheet';

addEventListener('message', ({ data, ports }: MessageEvent<{ bytes: Uint8Array; options: TableOptions }>) =>
  ports[0].postMessage(openSheet(data.bytes, data.options)),
);
