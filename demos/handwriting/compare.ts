// How a reading differs from the true text.

/** A character of a reading, or the place of one that it left out, whose `character` is empty. */
export interface Mark {
  character: string;
  isWrong: boolean;
}

/** The reading, with the fewest wrong marks that account for the difference. Their number is the edit distance. */
export function compare(reading: string, text: string): Mark[] {
  const [read, wanted] = [[...reading], [...text]];
  // The distance between the first i characters of one and the first j of the other.
  const distance = Array.from({ length: read.length + 1 }, () => new Int32Array(wanted.length + 1));
  const ifPaired = (i: number, j: number) => distance[i - 1][j - 1] + Number(read[i - 1] !== wanted[j - 1]);
  for (let i = 0; i <= read.length; i++) {
    for (let j = 0; j <= wanted.length; j++)
      distance[i][j] = i && j ? Math.min(ifPaired(i, j), distance[i - 1][j] + 1, distance[i][j - 1] + 1) : i + j;
  }
  const marks: Mark[] = [];
  for (let [i, j] = [read.length, wanted.length]; i || j; ) {
    if (i && j && distance[i][j] === ifPaired(i, j)) {
      marks.push({ character: read[--i], isWrong: read[i] !== wanted[--j] });
    } else if (i && distance[i][j] === distance[i - 1][j] + 1) {
      marks.push({ character: read[--i], isWrong: true });
    } else {
      marks.push({ character: '', isWrong: true });
      j--;
    }
  }
  return marks.reverse();
}

export const countErrors = (reading: string, text: string): number =>
  compare(reading, text).filter(({ isWrong }) => isWrong).length;
