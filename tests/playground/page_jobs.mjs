// What holds for the whole page: its size, files, the keyboard, phones, and strange text.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';

import { address, job, open, PAGE_FILE, PHONE, press, settled, textOf, type } from './browser.mjs';

test('the page is under 3 MB compressed, and its licences are beside it', () => {
  assert.ok(gzipSync(readFileSync(PAGE_FILE)).length < 3e6);
  const licences = readFileSync(join(dirname(PAGE_FILE), 'licences.txt'), 'utf8');
  for (const holder of ['Michael Daines', 'Eclipse Public License', 'Khan Academy', 'Rich Felker'])
    assert.ok(licences.includes(holder), holder);
});

async function saved(page, name) {
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, name)]);
  return readFileSync(await download.path());
}

job(
  'it works as a file without a network, and saves its pictures',
  async (page) => {
    await open(page, pathToFileURL(PAGE_FILE).href);
    assert.match(String(await saved(page, 'Save the graph as SVG')), /<svg[^]*sigmoid\(net\)/);
    await page.getByLabel('Train a network').check();
    await settled(page);
    for (const name of ['boundary', 'network', 'loss']) {
      const png = await saved(page, `Save the ${name} as PNG`);
      assert.equal(png.toString('latin1', 1, 4), 'PNG');
      assert.ok(png.readUInt32BE(16) > 1000 && png.length > 10000, name);
    }
  },
  { offline: true },
);

job('a claim can be checked with the keyboard alone', async (page) => {
  await open(page);
  const visited = [];
  while (visited.at(-1) !== 'claim' && visited.length < 30) {
    await page.keyboard.press('Tab');
    visited.push(await page.evaluate(() => document.activeElement.id));
  }
  const wanted = ['share', 'help', 'theme', 'example', 'formula', 'inputs', 'wrt', 'claim'];
  assert.deepEqual(visited.filter(Boolean), wanted);
  await page.keyboard.type('-(t-o)*o*(1-o)*x\n');
  await settled(page);
  assert.match(await textOf(page, '#verdict'), /Right/);
});

job('every control has a name', async (page) => {
  for (const view of ['derive', 'train']) {
    await open(page, address({ view }));
    const outline = await page.locator('body').ariaSnapshot();
    assert.match(outline, /- button "Share"/);
    assert.doesNotMatch(
      outline,
      /- (button|textbox|combobox|slider|radio|img|application)(?! ")\b/,
    );
  }
});

job(
  'it fits a phone in the dark, and works by touch',
  async (page) => {
    const fits = () => page.evaluate(() => document.documentElement.scrollWidth <= 360);
    await open(page, address({ formula: 'E = ‖W x‖', inputs: 'W:8x8 x:8', wrt: 'W' }));
    assert.equal(await page.getAttribute('#theme', 'aria-pressed'), 'true');
    await page.locator('[data-field=formula]').getByText('²').tap();
    assert.equal(await page.inputValue('#formula'), 'E = ‖W x‖²');
    await press(page, 'Worked solution');
    assert.ok(await fits());
    await page.getByLabel('Train a network').tap();
    await settled(page);
    await page.tap('#boundary-picture');
    await settled(page);
    assert.match(await textOf(page, '#progress'), /of 5 wrong/);
    assert.ok(await fits());
  },
  { ...PHONE, colorScheme: 'dark' },
);

job('names and tasks that look like markup stay text', async (page) => {
  const name = '<i>a&b</i> \\href{x}{y} "%';
  const formula = `f = 2 \`${name}\``;
  await open(page, address({ formula, task: name, wrt: name, claim: '2' }));
  assert.equal(await textOf(page, '#about'), name);
  assert.ok((await textOf(page, '#graph-picture')).includes(name));
  assert.match(await textOf(page, '#verdict'), /Right/);
  assert.equal(await page.locator('main i, main a, .katex-error').count(), 0);
});

job('settings that make no sense are named, and the rest are used', async (page) => {
  const settings = { view: 'train', data: 'and', model: '9x9', points: '1_2', rate: '-1', x: '' };
  await open(page, address(settings));
  assert.match(await textOf(page, '#notice'), /cannot be used: model, points, rate, x\.$/);
  assert.equal(await page.inputValue('[name=data]'), 'and');
  await type(page, 'Learning rate η', 'fast');
  assert.ok(await page.getByText('A number above 0').isVisible());
  await press(page, 'One epoch');
  assert.match(await textOf(page, '#progress'), /^Epoch 1 /);
});
