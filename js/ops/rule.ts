// The notation of a descriptor's rule, which src/core/op.h defines.

/** A part of a derivative rule. */
export interface RuleClause {
  /** The operand whose gradient the formula is, as `x` in `dx = g * y`; `null` for a sentence. */
  operand: string | null;
  /** The right-hand side, or the sentence. */
  formula: RuleTerm[];
  /** What qualifies the formula, after a comma. It is often empty. */
  remark: RuleTerm[];
}

/** A run of a rule's text. */
export interface RuleTerm {
  /** A symbol is `g`, `y`, the name of an operand or an attribute, or a letter of the rule's own. */
  kind: 'symbol' | 'math' | 'words';
  /** How it is written. The texts of a formula's terms join up to the formula. */
  text: string;
}

export const withoutMarks = (marked: string): string => marked.replace(/[{}]/g, '');

const termsOf = (marked: string): RuleTerm[] =>
  marked
    .split(/(\{.*?\}|\b[a-z]\w*\b(?!\())/i)
    .map(
      (run, i): RuleTerm => ({ kind: run[0] === '{' ? 'words' : i % 2 ? 'symbol' : 'math', text: withoutMarks(run) }),
    )
    .filter(({ text }) => text);

function clauseOf(marked: string): RuleClause {
  const [start, operand = null] = /^d(\w+) = /.exec(marked) ?? [''];
  const text = /[={]/.test(marked) ? marked.slice(start.length) : `{${marked}}`;
  let end = 0;
  for (let depth = 0; end < text.length && (depth || text[end] !== ','); end++)
    depth += Number('({'.includes(text[end])) - Number(')}'.includes(text[end]));
  return { operand, formula: termsOf(text.slice(0, end)), remark: termsOf(text.slice(end + 2)) };
}

export const clausesOf = (marked: string): RuleClause[] => marked.split('; ').map(clauseOf);
