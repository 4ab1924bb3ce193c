// The two programs that `supercode` can be.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Test } from 'tap';
import { nativeCallerOf } from '../../board/client/native.js';

export type Caller = 'node' | 'native';

const DIST = join(import.meta.dirname, '..', '..', 'dist');

/** Why the tests of the native caller cannot run, if they cannot and need not. */
export const skipNative: string | false =
  !existsSync(nativeCallerOf(DIST)) &&
  !process.env.REQUIRE_SERVERS &&
  'tests of the native caller: the build found no C compiler';

export function withEachCaller(
  parent: Test,
  title: string,
  test: (t: Test, caller: Caller) => Promise<void>,
) {
  void parent.test(title, (t) => test(t, 'node'));
  void parent.test(`${title}, natively`, { skip: skipNative }, (t) => test(t, 'native'));
}

/** For the tests that name no caller: the one that an install would give, unless Node's is asked for. */
export function usualCaller(dist = DIST): Caller {
  return process.env.TEST_CALLER !== 'node' && existsSync(nativeCallerOf(dist)) ? 'native' : 'node';
}

/** The program and its first arguments. */
export function commandOf(caller: Caller, dist = DIST): [string, ...string[]] {
  return caller === 'native'
    ? [nativeCallerOf(dist)]
    : [process.execPath, join(dist, 'supercode.cjs')];
}
