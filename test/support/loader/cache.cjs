// Files that all test processes share, each named by a hash of all that it was made from.
const { hash } = require('node:crypto');
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const paths = require('node:path');

const FOLDER = paths.join(__dirname, '..', '..', '..', '.tap', 'compiled');

exports.cacheEntry = (inputs) => {
  const path = `${FOLDER}/${hash('sha1', inputs)}`;
  return {
    read: () => (existsSync(path) ? readFileSync(path) : undefined),
    write(content) {
      mkdirSync(FOLDER, { recursive: true });
      writeFileSync(`${path}.${process.pid}`, content);
      renameSync(`${path}.${process.pid}`, path);
    },
  };
};
