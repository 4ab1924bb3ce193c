/** The actor of the dispatcher's own writes. */
export const DISPATCHER = 'supercode';
