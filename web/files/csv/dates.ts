// Dates as spreadsheets and people write them, rewritten with the year first: 2024-01-31 or 2024-01-31 13:05:00.
import { quote } from '../problem';
import type { DateOrder, Question } from './options';

type Order = Exclude<DateOrder, 'not dates'>;
/** A cell's date in each order in which it has one. One that names its month or starts with its year has the same in all. */
export type DateReading = Partial<Record<Order, string>>;

const ORDERS: Order[] = ['day first', 'month first', 'year first'];
const MONTH_NAMES = 'January February March April May June July August September October November December'.split(' ');
/** In English, German, French, Spanish, Italian, Portuguese and Dutch, without accents. Any three letters or more do. */
const MONTHS = [
  'january januar janner janvier enero gennaio janeiro januari',
  'february februar fevrier febrero febbraio fevereiro februari',
  'march marz mrz mars marzo marco maart mrt',
  'april avril abril aprile',
  'may mai mayo maggio maio mei',
  'june juni juin junio giugno junho',
  'july juli juillet julio luglio julho',
  'august aout agosto augustus',
  'september septembre septiembre settembre setembro',
  'october oktober octobre octubre ottobre outubro',
  'november novembre noviembre novembro',
  'december dezember decembre diciembre dicembre dezembro',
].map((names) => ` ${names}`);
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /;
const TIME =
  /(?:t|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?(?:z|[a-z]{3,4})? ?(?:[+-]\d\d:?\d*)?$/;
const NUMERIC = /^(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?$/;
const MONTH_ALONE = /^(?:(\d{4})[-/](0?[1-9]|1[0-2])|(0?[1-9]|1[0-2])[-/](\d{4}))$/;
const LONGEST_DATE = 64;
/** As in Excel, 29 is 2029 and 30 is 1930. */
const FIRST_SHORT_YEAR = 30;

const pad = (value: string | number) => `${value}`.padStart(2, '0');

function toDate(year: string, month: string | number, day: string, time: string | undefined): string | undefined {
  const full = year.length === 2 ? `${Number(year) < FIRST_SHORT_YEAR ? 20 : 19}${year}` : year;
  const isReal = new Date(Date.UTC(Number(full), Number(month) - 1, Number(day))).getUTCMonth() === Number(month) - 1;
  if (!isReal || full.length !== 4 || day.length > 2 || time === undefined) return undefined;
  return `${full}-${pad(month)}-${pad(day)}${time}`;
}

/** Empty if there is no time, and undefined for one that no clock shows. */
function toTime([, hour, minute, second = '00', fraction = '', half]: string[]): string | undefined {
  if (!hour) return '';
  if (Number(hour) > (half ? 12 : 24) || Number(minute) > 59 || Number(second) > 60) return undefined;
  return ` ${pad(half ? (Number(hour) % 12) + (half === 'p' ? 12 : 0) : hour)}:${minute}:${second}${`.${fraction}`.replace(/\.?0*$/, '')}`;
}

const inAnyOrder = (date: string | undefined): DateReading => Object.fromEntries(ORDERS.map((order) => [order, date]));

/** "31 Jan 2024", "Jan 31st, 2024", "31-Jan-24", "2024 Jan 31" or "January 2024". */
function readNamed(text: string, time: string | undefined): DateReading | undefined {
  const parts = text.replace(/(?<=\d)(st|nd|rd|th|er)\b| (of|de)(?= )/g, '').match(/[a-z]+|\d+|[^-/., ]/g) ?? [];
  const numbers = parts.filter((part) => /^\d/.test(part));
  const name = parts.find((part) => /^[a-z]{3}/.test(part));
  const month = 1 + MONTHS.findIndex((names) => names.includes(` ${name}`));
  if (!month || parts.length !== numbers.length + 1 || numbers.length > 2) return undefined;
  const [year, day = '1'] = numbers[0]?.length === 4 ? numbers : numbers.reverse();
  return numbers.length === 2 || year?.length === 4 ? inAnyOrder(toDate(year, month, day, time)) : undefined;
}

/** Undefined for a cell that does not look like a date. One that is impossible, as 30 February is, has no order. */
export function readDate(cell: string): DateReading | undefined {
  if (cell.length > LONGEST_DATE || !/\d\d/.test(cell)) return undefined;
  const whole = cell.toLowerCase().normalize('NFD').replace(/\p{M}/gu, '').replace(WEEKDAY, '');
  const time = toTime(TIME.exec(whole) ?? []);
  const text = whole.replace(TIME, '');
  const [, first, , second, third] = NUMERIC.exec(text) ?? [];
  if (first?.length === 4) return inAnyOrder(toDate(first, second, third, time));
  if (first && third.length > 1) {
    return {
      'day first': toDate(third, second, first, time),
      'month first': toDate(third, first, second, time),
      'year first': toDate(first, second, third, time),
    };
  }
  const alone = MONTH_ALONE.exec(text);
  return alone ? inAnyOrder(toDate(alone[1] ?? alone[4], alone[2] ?? alone[3], '1', time)) : readNamed(text, time);
}

export interface Dates {
  cells: string[];
  readings: (DateReading | undefined)[];
  /** The orders that the column leaves possible. */
  orders: Order[];
  /** Whether some cells have a date only in one of them, and some only in another. */
  isContradictory: boolean;
}

/** Undefined for a column that is mostly no dates. */
export function readDates(cells: string[], isMissing: (cell: string) => boolean): Dates | undefined {
  const readings = cells.map(readDate);
  const real = readings.filter((reading): reading is DateReading => ORDERS.some((order) => reading?.[order]));
  const present = cells.filter((cell) => !isMissing(cell));
  // Of the seasons from "2001-02" on, the first eleven look like months.
  const areSeasons = present.every(
    (cell) => /^\d{4}[-/]\d\d$/.test(cell) && (Number(cell.slice(0, 4)) + 1) % 100 === Number(cell.slice(5)),
  );
  if (real.length <= present.length / 2 || areSeasons) return undefined;

  // Nearly any 31/01/24 could start with its year. That is only likely if the years are then fewer.
  const years = (order: Order) => new Set(real.map((reading) => reading[order]?.slice(0, 4))).size;
  const fitsAll = (order: Order) => real.every((reading) => reading[order]);
  const usual = ORDERS.slice(0, 2).filter(fitsAll);
  const mayBeYearFirst = fitsAll('year first') && usual.every((order) => years('year first') < years(order));
  const orders: Order[] = mayBeYearFirst ? [...usual, 'year first'] : usual;
  return { cells, readings, orders: orders.length ? orders : ORDERS.slice(0, 2), isContradictory: !orders.length };
}

/** The order that a column's own cells prove. */
export const provenOrder = ({ orders }: Dates) => (orders.length === 1 ? orders[0] : undefined);

const inWords = (date: string) =>
  `${Number(date.slice(8, 10))} ${MONTH_NAMES[Number(date.slice(5, 7)) - 1]} ${date.slice(0, 4)}`;

/** What to ask about a column's order. Undefined if it is proven, or makes no difference. */
export function orderQuestion(column: string, dates: Dates, lines: number[], chosen?: DateOrder): Question | undefined {
  const { cells, readings, orders, isContradictory } = dates;
  const differs = readings.findIndex((reading) => new Set(orders.map((order) => reading?.[order])).size > 1);
  if (differs < 0) return undefined;
  const cellAt = (row: number) => `${quote(cells[row])} on line ${lines[row]}`;
  const onlyIn = (order: Order) =>
    readings.findIndex((reading) => orders.every((other) => (other === order) === Boolean(reading?.[other])));
  const proofs = orders
    .filter((order) => onlyIn(order) >= 0)
    .map((order) => `${cellAt(onlyIn(order))} has the ${order}`);
  const message = isContradictory
    ? `The dates in ${quote(column)} contradict each other: ${proofs.join(', but ')}. Mend the file, or say which order holds. Dates that do not fit it will be missing values.`
    : `No date in ${quote(column)} shows which number is the day. What is ${cellAt(differs)}?`;
  const labelOf = (order: DateOrder) => {
    const name = order[0].toUpperCase() + order.slice(1);
    return order === 'not dates' || isContradictory
      ? name
      : `${name}: ${inWords(readings[differs]?.[order] as string)}`;
  };
  const answers = [...orders, 'not dates' as const].map((order) => ({
    label: labelOf(order),
    options: { dates: { [column]: order } },
    isChosen: order === chosen,
  }));
  return { message, answers };
}
