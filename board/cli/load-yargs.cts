// A call without flags is parsed without yargs, so an owner should not load it at its start.
// esbuild bundles a `require`d module too, but runs it only when the call is reached.
export = (): typeof import('yargs') => require('yargs').default;
