// Import this before any schema is built. By default zod compiles a parser for each object schema
// on first use, which no compile cache can hold, and an owner parses most schemas only once.
import { config } from 'zod';

config({ jitless: true });
