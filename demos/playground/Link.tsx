import { useLayoutEffect, useRef } from 'preact/hooks';
import { useTraining } from '../../web/training/hooks';
import type { Training } from '../../web/training/training';
import { Notice } from '../../web/ui/Notice';
import { useUrlState } from '../../web/ui/url-state';
import type { Playground } from './demo';
import { LINK, type Linked, toLink } from './settings';

/** Keeps the settings and the page's address in step, and says why a link could not be opened. */
export function Link({ training }: { training: Training<Playground> }) {
  const [linked, setLinked, problem] = useUrlState(LINK, {});
  const settings = useTraining(training, 'settings');
  const isOpen = useTraining(training, 'relaxedSimd') !== null;
  const written = useRef<Linked | null>(null);
  const wasOpen = useRef(false);

  // A link to the settings of the stored run goes on with that run, which is what a reload is.
  useLayoutEffect(() => {
    const current = training.state.settings;
    const isNew = linked !== written.current && JSON.stringify({ ...current, ...linked }) !== JSON.stringify(current);
    if (isOpen && isNew) training.configure(linked);
  }, [training, linked, isOpen]);

  useLayoutEffect(() => {
    const isUntouched = !wasOpen.current && (problem !== null || settings === training.defaults);
    wasOpen.current = isOpen;
    if (!isOpen || isUntouched) return;
    written.current = toLink(training.state.settings);
    setLinked(written.current);
  }, [training, settings, isOpen]);

  return problem && <Notice tone="error">The link’s settings were not used. {problem}</Notice>;
}
