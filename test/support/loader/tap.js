// Imported, each of tap's hundreds of files would make a trip to the hooks' thread.
import { createRequire } from 'node:module';

export default createRequire(import.meta.url)('tap').t;
