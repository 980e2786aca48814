const SIGNS: Record<string, string> = { ' ': '␣', '\n': '↵', '\t': '⇥' };

/** A character as it is shown alone, where a blank one would not be seen. */
export const visible = (character: string): string => SIGNS[character] ?? character;
