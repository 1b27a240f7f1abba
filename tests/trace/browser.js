// Makes a scenario's trace with the binary, and opens it in Chromium.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

export function launch() {
  const executablePath = process.env.PATH.split(delimiter).map((dir) => join(dir, 'chromium')).find(existsSync);
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

export function record(scenario, dir) {
  const file = join(dir, `${scenario}.html`);
  const binary = join(dir, 'understudy');
  const program = join(import.meta.dirname, 'scenarios.js');
  if (!existsSync(binary)) execFileSync('go', ['build', '-o', binary, '../../cmd/understudy'], { cwd: import.meta.dirname });
  execFileSync(binary, ['run', '--trace', file, '--', process.execPath, program, scenario], { stdio: 'pipe' });
  return file;
}

/** Also gives the page's complaints: its errors, and whatever it asks for but itself. */
export async function open(browser, file, options) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, offline: true, ...options });
  const url = pathToFileURL(file).href;
  const complaints = [];
  page.on('pageerror', (error) => complaints.push(error.stack));
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('request', (request) => request.url() === url || complaints.push(request.url()));
  await page.goto(url);
  await painted(page);
  return { page, complaints };
}

export function painted(page) {
  return page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
}
