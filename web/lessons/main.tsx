import { render } from 'preact';
import { LessonList } from './LessonList';

render(<LessonList base="./" />, document.getElementById('lessons') as HTMLElement);
