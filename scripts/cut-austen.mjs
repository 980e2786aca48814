// node scripts/cut-austen.mjs [Rdata.rdb]: cuts the text that ships with the site from Debian's r-cran-janeaustenr.
import fs from 'node:fs';
import { inflateSync } from 'node:zlib';
import { Failure, main } from './lib/commands.mjs';
import { fromRoot } from './lib/files.mjs';

const [TITLE, FIRST, PAST_LAST] = ['PRIDE AND PREJUDICE', 'Chapter 1', 'Chapter 43'];

/** The file is a row of zlib streams, each after its length, and each of them holds one novel. */
function findNovel(database) {
  for (let at = 0; at < database.length; ) {
    const { buffer, engine } = inflateSync(database.subarray(at + 4), { info: true });
    if (buffer.includes(TITLE)) return buffer;
    at += 4 + engine.bytesWritten;
  }
  throw new Failure(`The file does not hold ${TITLE}.`);
}

/** From its title on, a novel is lines, each after four bytes of flags and four of length. */
function readLines(novel) {
  const lines = [];
  for (let at = novel.indexOf(TITLE) - 8; at < novel.length; ) {
    const end = at + 8 + novel.readInt32BE(at + 4);
    lines.push(novel.toString('utf8', at + 8, end));
    at = end;
  }
  return lines;
}

await main(() => {
  const source = process.argv[2] ?? '/usr/lib/R/site-library/janeaustenr/data/Rdata.rdb';
  if (!fs.existsSync(source)) throw new Failure(`There is no ${source}. Install Debian's r-cran-janeaustenr.`);
  const lines = readLines(findNovel(fs.readFileSync(source)));
  const chapters = lines.slice(lines.indexOf(FIRST), lines.indexOf(PAST_LAST)).join('\n');
  const paragraphs = chapters.trim().split(/\n{2,}/);
  const unwrapped = paragraphs.map((paragraph) => `${paragraph.replace(/\s+/g, ' ').replaceAll('_', '').trim()}\n`);
  fs.writeFileSync(fromRoot('demos/gpt/data/pride-and-prejudice.txt'), unwrapped.join(''));
});
