import { type ComponentChildren, render } from 'preact';
import { Tex } from '../../ui/Tex';
import { LESSONS, type LessonName } from '../catalogue';
import './lesson.css';

/** Mathematics in a sentence: {m`x^2`}. */
export const m = (tex: TemplateStringsArray) => <Tex>{String.raw(tex)}</Tex>;

/** Mathematics on a line of its own. */
export const equation = (tex: TemplateStringsArray) => <Tex block>{String.raw(tex)}</Tex>;

/** Fills the page with a lesson, under its title and over the links to its neighbours. */
export function showLesson(name: LessonName, body: ComponentChildren): void {
  const place = LESSONS.findIndex((lesson) => lesson.name === name);
  const [previous, next] = [LESSONS[place - 1], LESSONS[place + 1]];
  render(
    <article class="lesson">
      <p class="note">
        Lesson {place + 1} of {LESSONS.length}
      </p>
      <h1>{LESSONS[place].title}</h1>
      {body}
      <nav aria-label="Lessons">
        <a class="card" rel={previous && 'prev'} href={previous ? `../${previous.name}/` : '../'}>
          <small>{previous ? '← Previous' : '← Back to'}</small>
          {previous?.title ?? 'All the lessons'}
        </a>
        <a class="card" rel={next && 'next'} href={next ? `../${next.name}/` : '../../explorer/'}>
          <small>Next →</small>
          {next?.title ?? 'Your own programs, in the explorer'}
        </a>
      </nav>
    </article>,
    document.querySelector('main') as HTMLElement,
  );
}
