// For `node --import`: runs the tests' TypeScript. tsx does too, at several times the cost in each of
// many short processes.
import { register } from 'node:module';

register('./hooks.js', import.meta.url);
