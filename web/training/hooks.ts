import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../ui/format';
import type { Demo } from './demo';
import type { Answer, Argument, State, Training } from './training';

/** One field of a training's state. The component is drawn again only when that field changes. */
export function useTraining<D extends Demo, K extends keyof State<D>>(training: Training<D>, field: K): State<D>[K] {
  const [value, setValue] = useState(training.state[field]);
  useLayoutEffect(() => {
    const read = () => setValue(training.state[field]);
    read();
    return training.subscribe(read);
  }, [training, field]);
  return value;
}

export interface Asked<T> {
  answer?: T;
  error?: string;
}

/**
 * The answer to a query, renewed with each view and whenever `argument` is another object, so keep that in state or in
 * `useMemo`. One question is out at a time. `null` asks nothing.
 */
export function useAnswer<D extends Demo, Q extends keyof D['queries'] & string>(
  training: Training<D>,
  query: Q,
  argument: Argument<D, Q> | null,
): Asked<Answer<D, Q>> {
  const view = useTraining(training, 'view');
  const [asked, setAsked] = useState<Asked<Answer<D, Q>>>({});
  const turn = useRef(Promise.resolve());
  useEffect(() => {
    let isStale = false;
    turn.current = turn.current.then(async () => {
      if (isStale) return;
      if (!view || argument === null) return setAsked({});
      try {
        setAsked({ answer: await training.ask(query, argument) });
      } catch (error) {
        setAsked({ error: messageOf(error) });
      }
    });
    return () => {
      isStale = true;
    };
  }, [training, query, argument, view]);
  return asked;
}
