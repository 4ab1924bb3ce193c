// Built as one CommonJS file that loads nothing later, so an upgrade under it does no harm.
import { supervise } from '../board/dispatch/process/supervisor.js';

supervise(process.stdin, process.stdout);
