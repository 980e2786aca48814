export { aim } from './aiming';
export { checkHorizon, lookAhead } from './chaos';
