export { readPage } from './checkout.ts';
export { stepsOf } from './shell.ts';
