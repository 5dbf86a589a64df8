// A class watches a perceptron and a small network learn.
import assert from 'node:assert/strict';

import {
  address,
  choose,
  job,
  open,
  press,
  settled,
  sharedLink,
  textOf,
  type,
} from './browser.mjs';

const progress = (page) => textOf(page, '#progress');
const pointsIn = (link) => new URLSearchParams(new URL(link).hash.slice(1)).get('points');

async function trainToTheEnd(page) {
  await page.getByRole('button', { name: 'Train', exact: true }).click();
  await page.getByRole('button', { name: 'Train', exact: true }).waitFor();
  await settled(page);
}

async function networkNumbers(page, pattern) {
  const texts = await page.locator('#network-picture text').allTextContents();
  return texts.flatMap((text) => pattern.exec(text.trim())?.[1] ?? []).map(Number);
}

job('a perceptron learns AND, and cannot learn XOR', async (page) => {
  await open(page);
  await page.getByLabel('Train a network').check();
  await choose(page, 'Points', 'AND');
  await choose(page, 'Model', 'Perceptron');
  await type(page, 'Learning rate η', '1');
  await press(page, 'One point');
  assert.deepEqual(await networkNumbers(page, /^b (.*)/), [-1]); // (0, 0) was called +1
  await trainToTheEnd(page);
  assert.match(await progress(page), /0 of 4 wrong · converged/);
  await open(page, address({ view: 'train', model: 'perceptron', samples: 400 }));
  assert.match(await progress(page), /^Epoch 100 · [1-4] of 4 wrong$/);
});

job('a network learns XOR, and its link leads to the same weights', async (page) => {
  await open(page, address({ view: 'train' }));
  await trainToTheEnd(page);
  assert.match(await progress(page), /^Epoch 1000 · loss 0\.000\d+ · 0 of 4 wrong$/);
  assert.equal(await page.locator('#boundary-picture .region').count(), 2);
  assert.equal(await page.locator('#boundary-picture .unit').count(), 3);
  assert.match(await textOf(page, '#loss-picture'), /1,?000/);
  const network = await textOf(page, '#network-picture');
  await open(page, await sharedLink(page));
  assert.equal(await textOf(page, '#network-picture'), network);
  await press(page, 'Restart');
  assert.match(await progress(page), /^Epoch 0 /);
});

job('each δ that is shown is the step that is then taken', async (page) => {
  await open(page, address({ view: 'train', rate: 2, samples: 3 }));
  const deltas = await networkNumbers(page, /^δ (-?\d.*)/);
  const biases = await networkNumbers(page, /^b (.*)/);
  assert.equal(deltas.length, 4);
  await press(page, 'One point');
  for (const [i, bias] of (await networkNumbers(page, /^b (.*)/)).entries())
    assert.ok(bias !== biases[i] && Math.abs(bias - biases[i] - 2 * deltas[i]) < 0.002);
});

job('moons and circles are learned, and a run can be paused', async (page) => {
  for (const data of ['moons', 'circles']) {
    await open(page, address({ view: 'train', data, model: '1x4', samples: 80 * 600 }));
    assert.match(await progress(page), /^Epoch 600 .* 0 of 80 wrong$/);
  }
  // Both presses fall between two frames, so the run cannot end first.
  await page.$eval('#play', (play) => [play.click(), play.click()]);
  await settled(page);
  assert.match(await progress(page), /^Epoch 625 /);
  await press(page, 'One epoch');
  assert.match(await progress(page), /^Epoch 626 /);
});

job('points are added and removed where they are clicked', async (page) => {
  await open(page, address({ view: 'train', model: 'perceptron' }));
  async function clickAt(across, down) {
    const box = await page.locator('#boundary-picture rect[fill=none][width="560"]').boundingBox();
    await page.mouse.click(box.x + across * box.width, box.y + down * box.height);
    await settled(page);
  }
  await press(page, 'Clear');
  assert.equal(await progress(page), 'Click on the plot to add points.');
  await clickAt(0.5, 0.5);
  await clickAt(0.25, 0.75);
  await page.getByLabel('class 1').check();
  await clickAt(0.75, 0.25);
  await clickAt(0.5, 0.5);
  const points = pointsIn(await sharedLink(page))
    .split(/[*_]/)
    .map(Number);
  assert.equal(points.length, 6);
  [-0.2, 0, 0, 1.2, 1, 1].forEach((value, i) => assert.ok(Math.abs(points[i] - value) < 0.021));
  await trainToTheEnd(page);
  assert.match(await progress(page), /0 of 2 wrong · converged/);

  await page.focus('#boundary-picture');
  for (const key of ['ArrowUp', 'ArrowLeft', 'ArrowLeft', 'Enter']) await page.keyboard.press(key);
  assert.match(pointsIn(await sharedLink(page)), /\*0\.3_0\.6_1$/);
});
