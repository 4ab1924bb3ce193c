// Exits 1 while tap still has the loaders that .taprc turns off. `tap` would rebuild itself without
// them, but only after choosing its arguments, so every file of a first run would load them.
import t from 'tap';

process.exit(t.pluginSignature.includes('@tapjs/typescript') ? 1 : 0);
