import { type ComponentChild, render } from 'preact';
import { LessonList } from '../lessons/LessonList';
import { Listing } from '../ui/Listing';
import example from './example.js?raw';
import { Live } from './Live';
import { Speed } from './Speed';

const fill = (id: string, content: ComponentChild) => render(content, document.getElementById(id) as HTMLElement);

fill('live', <Live />);
fill('lessons', <LessonList base="lessons/" />);
fill('speed', <Speed />);
fill('example', <Listing caption="JavaScript: save it as example.mjs, and run it with Node" source={example} />);
