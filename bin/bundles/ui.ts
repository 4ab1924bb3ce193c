export { run } from '../../board/web/run.js';
