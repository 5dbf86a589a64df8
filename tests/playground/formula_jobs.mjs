// A student explores a formula and checks a derivative; a teacher sets it as an exercise.
import assert from 'node:assert/strict';

import { address, choose, job, latexIn, open, press, settled, textOf, type } from './browser.mjs';

const sigmoid = (x) => 1 / (1 + Math.exp(-x));
const cell = async (page, name, column) =>
  (await latexIn(page, `[data-name="${name}"] .${column}`))[0];

async function assertNumber(page, name, column, expected) {
  assert.equal(await cell(page, name, column), String(Number(expected.toPrecision(4))));
}

async function verdictOn(page, claim) {
  await type(page, 'Your claim', claim);
  await press(page, 'Check');
  return textOf(page, '#verdict');
}

job('it opens on the δ rule, and follows typing and sliders', async (page) => {
  await open(page);
  const o = sigmoid(0.3 * 2);
  await assertNumber(page, 'o', 'value', o);
  await assertNumber(page, 'w', 'gradient', -(1 - o) * o * (1 - o) * 2);
  assert.match(await textOf(page, '#graph-picture'), /sigmoid\(net\)/);

  await page.getByLabel('Formula', { exact: true }).clear();
  await page.keyboard.type('f = a^3 * k');
  await type(page, 'Inputs', 'a = 2, k = 5');
  await assertNumber(page, 'a', 'gradient', 60);
  assert.match(await cell(page, 'k', 'derivative'), /= \{a\}\^\{3\}$/);
  assert.match(await textOf(page, '#graph-picture'), /grad 60/);

  await page.getByRole('slider', { name: 'Value of a' }).fill('-1');
  await settled(page);
  await assertNumber(page, 'a', 'gradient', 15);
  assert.equal(await page.inputValue('#inputs'), 'a=-1, k = 5');

  await type(page, 'Inputs', 'k=2 W: 3x2:pos h_{t-1}:3 v = [1, 2]');
  assert.equal(await textOf(page, '#unset'), 'The page chose a value for a.');
  await assertNumber(page, 'f', 'value', 0.25);
  await type(page, 'Formula', 'f = sum_i c_i');
  await assertNumber(page, 'f', 'value', 0.5 + 0.8 + 0.3);
  await type(page, 'Formula', 'sqrt(k - 3)');
  assert.match(await textOf(page, '#trace'), /sqrt\(.*-1\) is nan/);
});

job('every example is drawn, typeset and solved', async (page) => {
  await open(page);
  const titles = await page.locator('#example option:enabled').allTextContents();
  assert.ok(titles.length >= 5);
  for (const title of titles) {
    await choose(page, 'Example', title);
    if (!title.startsWith('Exercise')) {
      await press(page, 'Worked solution');
      assert.ok(await page.isVisible('#solution .katex'), title);
    }
    assert.equal(await page.locator('.error:visible, .katex-error, .stale').count(), 0, title);
    assert.ok((await page.locator('#graph-picture .node').count()) >= 2, title);
  }
});

job('errors show at their place, and go when they are mended', async (page) => {
  await open(page);
  const marked = (id) =>
    page.$eval(`.field:has(#${id}) mark`, (mark) => [
      mark.previousSibling.textContent,
      mark.textContent,
    ]);
  await type(page, 'Formula', 'o = σ(w)²\nE = sinn(o)');
  assert.deepEqual(await marked('formula'), ['o = σ(w)²\nE = ', 'sinn']);
  assert.match(await textOf(page, '#formula-error'), /line 2.*\bsin\b/i);
  await type(page, 'Formula', 'o = σ(w)²\nE = sin(o)');
  await type(page, 'Inputs', 'x=1 w=[1, t=2');
  assert.deepEqual(await marked('inputs'), ['x=1 ', 'w=[1, t=2']);
  await type(page, 'Inputs', 'w=1');
  await verdictOn(page, '∂E/∂w = σ(w) * * 2');
  assert.deepEqual(await marked('claim'), ['∂E/∂w = σ(w) * ', '*']);
  await type(page, 'Your claim', '1');
  assert.equal(await page.locator('mark, .error:visible, .stale').count(), 0);
});

job('the backward pass goes a step at a time', async (page) => {
  await open(page, address({ formula: 'u = a*b; f = u^2', inputs: 'a=2 b=3' }));
  await press(page, 'Backward pass');
  assert.equal(await textOf(page, '#step-caption'), 'Backward: the output’s own grad is 1');
  await press(page, 'Next step');
  assert.match(await textOf(page, '#step-caption'), /to u: 1 × 12 = 12$/);
  await page.keyboard.press('ArrowRight');
  await settled(page);
  assert.match(await textOf(page, '#graph-picture'), /to a: 12 × 3 = 36/);
  await press(page, 'Previous step');
  assert.equal(await textOf(page, '#step-place'), 'Step 5 of 6');
  await page.waitForURL(/step=5/);
  await page.reload();
  await settled(page);
  assert.match(await textOf(page, '#step-caption'), /to u:/);
});

job('a wrong claim gets a hint, and then the worked solution', async (page) => {
  await open(page);
  const hint = await verdictOn(page, '-(t-o)x');
  assert.match(hint, /Not yet: a factor is missing/);
  assert.doesNotMatch(hint, /o ?\(1/);
  await press(page, 'Worked solution');
  assert.match(await textOf(page, '#solution'), /missing the factor o\(1 - o\)/);
  const solution = await latexIn(page, '#solution');
  assert.match(solution[0], /t - o.*1 - o.* x$/);
  assert.match(solution.at(-1), /\\delta_\{\\mathrm\{net\}\} \\, x = -0.1621/);
  assert.match(await verdictOn(page, '-2(t-o)o(1-o)'), /Not yet/, 'x is 2 only on the page');
  assert.match(await verdictOn(page, '(o-t)o(1-o)x'), /Right.*500 random points/);
  await page.getByLabel('With respect to').fill('-net');
  assert.match(await verdictOn(page, '(t-o)o(1-o)'), /Right/);
});

job('a shared exercise withholds its answer until it is solved', async (page) => {
  await open(page, address({ formula: 'u = a*b; f = u^2', inputs: 'a=2 b=3.5', wrt: 'a' }));
  await verdictOn(page, '2 u b');
  await press(page, 'Share');
  await type(page, 'A task for the reader', 'Find ∂f/∂a & say why.');
  await page.getByLabel('Withhold the answer').check();
  await open(page, await page.inputValue('#share-link'));

  assert.equal(await textOf(page, '#about'), 'Find ∂f/∂a & say why.');
  assert.equal(await page.inputValue('#claim'), '');
  await assertNumber(page, 'u', 'value', 7);
  const isWithheld = async () =>
    !(await page.isVisible('#solve')) &&
    !(await page.isEditable('#formula')) &&
    (await latexIn(page, ':is(.gradient, .derivative)')).length === 0 &&
    !/grad/.test(await textOf(page, '#graph-picture'));
  assert.ok(await isWithheld());
  assert.match(await verdictOn(page, 'u b'), /Not yet/);
  assert.match(await verdictOn(page, '∂u/∂a = b'), /Right/);
  assert.ok(await isWithheld());
  assert.match(await verdictOn(page, '2 a b^2'), /Right/);
  await assertNumber(page, 'a', 'gradient', 49);
  assert.ok(await page.isVisible('#solve'));
});

job('long work leaves the page free, and can be cancelled or replaced', async (page) => {
  const endless = { formula: `sum(${Array(200).fill('A').join(' @ ')})`, inputs: 'A:2000x2000' };
  const cancel = (card) => page.locator(card).getByRole('button', { name: 'Cancel' }).click();
  await page.goto(address(endless));
  await cancel('#values-card');
  assert.match(await textOf(page, '#formula-error'), /Cancelled/);
  assert.equal(await page.getAttribute('#graph-card', 'aria-busy'), 'true');
  await type(page, 'Formula', 'f = 3 z');
  await assertNumber(page, 'z', 'gradient', 3);
  assert.match(await textOf(page, '#graph-picture'), /grad 3/);
});
