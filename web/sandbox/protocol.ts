import type { Problem } from '../editor/problems';

export type Outcome<Result> = { result: Result; problems?: undefined } | { result?: undefined; problems: Problem[] };

/** A worker says when it has begun on a request, so that the time it took to load does not count against that. */
export type Reply<Result> = 'begun' | Outcome<Result>;

export const MOST_SECONDS = 5;
export const MOST_MEBIBYTES = 256;

export const NOT_DOWNLOADED: Problem = {
  kind: 'Download',
  message: 'The engine could not be downloaded. Check your connection: the page will keep trying.',
  span: null,
};

export const tooLarge = (why: string): Problem => ({
  kind: 'Limit',
  message: `This is too large for the page: ${why}.`,
  span: null,
});
