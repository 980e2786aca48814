import { useLayoutEffect, useRef } from 'preact/hooks';
import { useTraining } from '../../web/training/hooks';
import { isSame, type Training } from '../../web/training/training';
import { Notice } from '../../web/ui/Notice';
import { useProblem } from '../../web/ui/problem';
import { useUrlState } from '../../web/ui/url-state';
import type { Playground } from './demo';
import { LINK, type Linked, type PlaygroundSettings, toLink } from './settings';

/** Keeps the settings and the page's address in step, and says why a link could not be opened. */
export function Link({ training }: { training: Training<Playground> }) {
  const [linked, setLinked, problem] = useUrlState(LINK, {});
  const settings = useTraining(training, 'settings');
  const isOpen = useTraining(training, 'relaxedSimd') !== null;
  const isBusy = useTraining(training, 'isBusy');
  const [message, setMessage] = useProblem();
  useLayoutEffect(() => setMessage(problem ?? ''), [problem, linked]);
  const written = useRef<Linked | null>(null);
  const seen = useRef<PlaygroundSettings | null>(null);

  // A link to the settings of a stored run goes on with that run, which is what a reload is.
  useLayoutEffect(() => {
    const { settings: current, kept } = training.state;
    if (!isOpen || linked === written.current || isSame({ ...current, ...linked }, current)) return;
    const stored = kept.runs.find(({ settings }) => settings && isSame(toLink(settings as PlaygroundSettings), linked));
    if (stored) training.reopen(stored.key, { isLink: true });
    else training.attempt(() => training.change({ settings: linked, isLink: true }));
  }, [training, linked, isOpen]);

  // The address changes when the stored run does, since a reload between the two would take it for another run's link.
  useLayoutEffect(() => {
    const { settings, isBusy } = training.state;
    if (!isOpen || isBusy || settings === seen.current) return;
    const isUntouched = !seen.current && (problem !== null || settings === training.defaults);
    seen.current = settings;
    if (isUntouched) return;
    written.current = toLink(settings);
    setLinked(written.current);
  }, [training, settings, isBusy, isOpen]);

  return message ? <Notice tone="error">The link’s settings were not used. {message}</Notice> : null;
}
