/** For `parseCommand`, which only prints these. */
export const INSTALLATION = {
  version: { release: '1.0.0', built: 0, protocol: 0 },
  dist: '/opt/supercode/dist',
};
