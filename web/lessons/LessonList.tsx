import { LESSONS } from './catalogue';

/** A link to each lesson. `base` is the way from this page to `lessons/`. */
export function LessonList({ base }: { base: string }) {
  return (
    <ol class="tiles">
      {LESSONS.map(({ name, title, summary }, i) => (
        <li key={name}>
          <a class="card" href={`${base}${name}/`}>
            <small>Lesson {i + 1}</small>
            <strong>{title}</strong>
            {summary}
          </a>
        </li>
      ))}
    </ol>
  );
}
