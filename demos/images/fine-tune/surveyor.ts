// A worker that surveys one model, so that neither the page nor the run in progress waits for that.
import * as wg from 'wengert';
import type { PickedFile } from '../../../web/files/FilePicker';
import { messageOf } from '../../../web/ui/format';
import { sortFiles } from './files';
import { survey } from './survey';

addEventListener('message', async ({ data }: MessageEvent<{ files: PickedFile[]; relaxedSimd: boolean }>) => {
  try {
    await wg.init({ relaxedSimd: data.relaxedSimd });
    const files = sortFiles(data.files);
    postMessage({ model: { ...files, survey: await survey(files) } });
  } catch (error) {
    postMessage({ problem: messageOf(error) });
  }
});
