/** A sentence in which code stands between backticks. */
export const WithCode = ({ children }: { children: string }) => (
  <>{children.split('`').map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>
);
