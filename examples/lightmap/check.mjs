// check.mjs REFERENCE.png [SHOT.png]: holds the page, in headless Chromium, against a path-traced picture.
// It runs in a folder that has the page, lit.glb and node_modules, and it touches no network.
import fs from 'node:fs';
import { chromium } from 'playwright-core';
import { PNG } from 'pngjs';

const MOST_ERROR = 0.05;

const [referencePath, shotPath] = process.argv.slice(2);
const reference = PNG.sync.read(fs.readFileSync(referencePath));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium',
  args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-background-networking'],
});
const page = await browser.newPage({ viewport: { width: reference.width, height: reference.height } });
page.on('pageerror', (error) => { throw error; });
await page.route('**/*', (route) => route.fulfill({ path: `.${new URL(route.request().url()).pathname}` }));
await page.goto('http://localhost/index.html');
await page.waitForSelector('body[data-drawn]', { timeout: 120_000 });
const shot = PNG.sync.read(await page.screenshot({ path: shotPath }));
await browser.close();

let difference = 0;
let sum = 0;
reference.data.forEach((code, index) => {
  if (index % 4 === 3) return;
  difference += Math.abs(code - shot.data[index]);
  sum += code;
});
console.log(`the page is ${(100 * difference / sum).toFixed(1)}% from the path-traced picture`);
process.exitCode = difference <= MOST_ERROR * sum ? 0 : 1;
