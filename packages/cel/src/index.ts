export { evaluate, faultIn } from './expressions.ts';
