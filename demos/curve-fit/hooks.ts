// What follows from the visitor's work: its points, and its fit.
import { useEffect, useMemo, useState } from 'preact/hooks';
import { type Sandboxed, useSandbox } from '../../web/sandbox/useSandbox';
import { around } from './axes';
import { type Plotted, plotOf } from './columns';
import { BLANK, frameOf } from './drawing';
import type { Answer, Request } from './fit';
import { open } from './opening';
import type { Opened } from './sheet';
import type { Drawing, Frame, Work } from './work';

function plotDrawing(drawing: Drawing): Plotted & { frame: Frame } {
  const points = { x: Float64Array.from(drawing.x), y: Float64Array.from(drawing.y) };
  return { points, labels: { x: 'x', y: 'y' }, frame: frameOf(drawing) };
}

/** The points and their axes. A file has none until it is `opened`. */
export function usePlotted(data: Work['data']): { plotted: Plotted & { frame: Frame }; opened?: Opened } {
  const [last, setLast] = useState<{ of: Work['data']; opened: Opened }>();
  useEffect(() => {
    let isWanted = true;
    if (data.kind === 'file') open(data).then((opened) => isWanted && setLast({ of: data, opened }));
    return () => {
      isWanted = false;
    };
  }, [data]);

  // While a file is read in another way, its last reading stays, and so do the controls that the visitor is using.
  const isSameFile = data.kind === 'file' && last?.of.kind === 'file' && last.of.bytes === data.bytes;
  const opened = isSameFile ? last.opened : undefined;
  const plotted = useMemo(() => {
    if (data.kind === 'drawing') return plotDrawing(data);
    if (!opened?.sheet) return plotDrawing(BLANK);
    const plotted = plotOf(opened.sheet, data);
    return { ...plotted, frame: { x: around(plotted.points.x), y: around(plotted.points.y) } };
  }, [data, opened]);
  return { plotted, opened };
}

const startWorker = () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });

/** A request waits for the one before it. The sandbox would end a slow worker for it, and a new one needs a download. */
export function useFit(request: Request): Sandboxed<Answer> {
  const [asked, setAsked] = useState(request);
  const job = useSandbox<Request, Answer>(startWorker, asked, request.seconds);
  useEffect(() => {
    if (!job.isBusy) setAsked(request);
  }, [job.isBusy, request]);
  return { ...job, isBusy: job.isBusy || asked !== request };
}
