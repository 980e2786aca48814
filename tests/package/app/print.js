import { differentiate } from './gradient.js';

differentiate({ threads: 2 }).then((outcome) => console.log(JSON.stringify(outcome)));
