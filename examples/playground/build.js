// Usage: node build.js MODULE.mjs OUTPUT-FOLDER VERSION EMSCRIPTEN-FOLDER
// Joins the page, the library and the packages into one file, which also works without a server.
// The packages are taken from node_modules in the current folder.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';

import { licencesText } from './licences.js';

const [module, output, version, emscripten] = process.argv.slice(2);
const source = fileURLToPath(new URL('.', import.meta.url));
const packages = resolve('node_modules');
const esbuild = createRequire(join(packages, 'any.js'))('esbuild');

// KaTeX offers each font in three formats, and every browser that can run the page reads the first.
const onlyWoff2 = {
  name: 'only-woff2',
  setup(build) {
    build.onLoad({ filter: /katex\.css$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/(format\("woff2"\)),[^;]*/g, '$1'),
      loader: 'css',
    }));
  },
};

async function bundle(entry) {
  const { outputFiles } = await esbuild.build({
    entryPoints: [join(source, entry)],
    bundle: true,
    minify: true,
    write: false,
    format: 'iife',
    nodePaths: [packages],
    alias: { 'gradweave-module': resolve(module) },
    define: { 'import.meta.url': 'self.location.href' },
    loader: { '.woff2': 'dataurl' },
    plugins: [onlyWoff2],
  });
  return outputFiles[0].text;
}

// Packed here, the page is small even from a server that does not compress.
const pack = (data) => gzipSync(data, { level: 9 }).toString('base64');

const script = await bundle('page/main.js');
const parts = {
  version,
  script,
  'script-hash': `sha256-${createHash('sha256').update(script).digest('base64')}`,
  style: await bundle('page/style.css'),
  worker: pack(await bundle('worker/worker.js')),
  library: pack(readFileSync(module.replace(/mjs$/, 'wasm'))),
};
const template = readFileSync(join(source, 'page/index.html'), 'utf8');

mkdirSync(output, { recursive: true });
writeFileSync(join(output, 'licences.txt'), licencesText(packages, emscripten));
writeFileSync(
  join(output, 'index.html'),
  template.replace(/\{\{([\w-]+)\}\}/g, (_, name) => parts[name]),
);
