// Apart from the reader, so that a page can state them and leave the reading to its worker.
export const MAX_TABLE_BYTES = 10e6;
export const MAX_COLUMNS = 1000;
export const MAX_CELLS = 3e6;
