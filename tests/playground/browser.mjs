// Opens the built page in headless Chromium, as a user would, and offers what the tests share.
// BUILD_DIR is the folder in which `make playground` ran. CHROMIUM may name the browser.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { delimiter, join, resolve } from 'node:path';
import { after, before, test } from 'node:test';

const build = resolve(process.env.BUILD_DIR ?? '.');
const { chromium } = createRequire(join(build, 'playground-work/any.js'))('playwright-core');
export const PAGE_FILE = join(build, 'playground/index.html');
export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

const TIME_LIMIT_MS = 120000; // only so that a failure ends
let browser, server;

const onPath = (program) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

before(async () => {
  server = createServer((_, response) => {
    response.writeHead(200, { 'Content-Type': 'text/html' }).end(readFileSync(PAGE_FILE));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  const executablePath =
    process.env.CHROMIUM ?? onPath('chromium-headless-shell') ?? onPath('chromium');
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu'] });
});

after(async () => {
  await browser?.close();
  server.close();
});

export const address = (settings = {}) =>
  `http://127.0.0.1:${server.address().port}/#${new URLSearchParams(settings)}`;

// A test of one job. It also fails if the page throws, logs an error, or asks for anything.
export function job(title, steps, options = {}) {
  test(title, async () => {
    const context = await browser.newContext(options);
    context.setDefaultTimeout(TIME_LIMIT_MS);
    const faults = [];
    context.on('weberror', (fault) => faults.push(fault.error().stack));
    context.on('console', (line) => line.type() === 'error' && faults.push(line.text()));
    context.on('request', (request) => {
      const isOwn = request.isNavigationRequest() || /^(blob|data):/.test(request.url());
      if (!isOwn) faults.push(`requested ${request.url()}`);
    });
    try {
      await steps(await context.newPage());
      assert.deepEqual(faults, []);
    } finally {
      await context.close();
    }
  });
}

// Every action marks its card as busy before it returns, so this waits for its result.
export const settled = (page) =>
  page.waitForFunction(
    () =>
      document.querySelector('main:not([hidden])') && !document.querySelector('[aria-busy=true]'),
  );

export async function open(page, where = address()) {
  await page.goto('about:blank');
  await page.goto(where);
  await settled(page);
}

export async function press(page, name) {
  await page.getByRole('button', { name, exact: true }).click();
  await settled(page);
}

export async function type(page, label, text) {
  await page.getByRole('textbox', { name: label, exact: true }).fill(text);
  await settled(page);
}

export async function choose(page, name, label) {
  await page.getByRole('combobox', { name }).selectOption({ label });
  await settled(page);
}

export const textOf = async (page, selector) =>
  (await page.textContent(selector)).replace(/\s+/g, ' ').trim();

export const latexIn = (page, selector) =>
  page.$$eval(`${selector} .math`, (all) => all.map((math) => math.dataset.latex));

export async function sharedLink(page) {
  await press(page, 'Share');
  const link = await page.getByRole('textbox', { name: 'Link' }).inputValue();
  await press(page, 'Close');
  return link;
}
