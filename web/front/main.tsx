import { type ComponentChild, render } from 'preact';
import { LessonList } from '../lessons/LessonList';
import { Listing } from '../ui/Listing';
import example from './example.ts?raw';
import { Live } from './Live';
import { Speed } from './Speed';

const fill = (id: string, content: ComponentChild) => render(content, document.getElementById(id) as HTMLElement);

fill('live', <Live />);
fill('lessons', <LessonList base="lessons/" />);
fill('speed', <Speed />);
fill('example', <Listing caption="A derivative, then a line of best fit" source={example} />);
