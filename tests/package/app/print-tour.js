import { tour } from './tour.js';

console.log(JSON.stringify(await tour(Number(process.argv[2]))));
