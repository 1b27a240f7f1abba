// Drives the page in Chromium, as a person would.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { launch, open, painted, record } from './browser.js';

const dir = mkdtempSync(join(tmpdir(), 'trace-'));
const browser = await launch();
const files = {};
after(async () => {
  await browser.close();
  rmSync(dir, { recursive: true });
});

function onPage(scenario, name, body, options) {
  test(`${scenario}: ${name}`, async () => {
    const { page, complaints } = await open(browser, files[scenario] ??= record(scenario, dir), options);
    const texts = (selector) => page.$$eval(selector, (all) => all.map((element) => element.textContent));
    const rows = (selector = '') => page.$$eval(`#list [role=option]${selector}`, (all) => all.map((row) => [...row.children].slice(1).map((cell) => cell.textContent.trim()).join(' | ')));
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
      await painted(page);
    };
    await body({
      page, texts, rows, press,
      text: (selector) => page.textContent(selector),
      selected: async () => (await rows('[aria-selected=true]'))[0],
      finding: () => page.textContent('.finding[aria-expanded=true]'),
    });
    assert.deepEqual(complaints, []);
    await page.close();
  });
}

/** Counts the timeline's pixels that have one of the style sheet's colours, between two heights. */
function pixels(page, colour, top = 0, bottom = Infinity) {
  return page.$eval('#timeline', (canvas, [name, from, to]) => {
    const want = parseInt(getComputedStyle(canvas).getPropertyValue(`--${name}`).slice(1), 16);
    const { data } = canvas.getContext('2d').getImageData(0, from, canvas.width, Math.min(to, canvas.height) - from);
    let n = 0;
    for (let i = 0; i < data.length; i += 4) n += Number(((data[i] << 16) | (data[i + 1] << 8) | data[i + 2]) === want);
    return n;
  }, [colour, top, bottom]);
}

onPage('lost-update', 'opens on the two reads and the two writes', async ({ finding, rows, selected }) => {
  assert.match(await finding(), /update of balance may be lost.*billing read "100".*checkout sent SET balance 70.*billing overwrote that with SET balance 90/);
  assert.deepEqual(await rows('.marked'), [
    'checkout | GET balance | "100"', 'billing | GET balance | "100"', 'checkout | SET balance 70 | OK', 'billing | SET balance 90 | OK']);
  assert.equal(await selected(), 'billing | SET balance 90 | OK');
  assert.equal((await rows()).length, 6);
  assert.equal(statSync(files['lost-update']).mode & 0o077, 0);
});

onPage('lost-update', 'filters by key, client, command and text', async ({ page, rows, press }) => {
  await press('Escape');
  assert.equal((await rows()).length, 10);
  await page.selectOption('#filter-client', { label: 'billing (client 3)' });
  assert.equal((await rows()).length, 3);
  await page.selectOption('#filter-command', 'GET');
  assert.deepEqual(await rows(), ['billing | GET balance | "100"']);
  await page.click('#filter-clear');
  await page.fill('#filter-key', 'us*7');
  assert.deepEqual(await rows(), ['test | HSET user:7 name Ann plan pro | 2']);
  await press('Escape', 'Escape', '/', '7', '0');
  assert.deepEqual(await rows(), ['checkout | SET balance 70 | OK']);
});

onPage('lost-update', 'selects what is clicked in a lane', async ({ page, selected }) => {
  await page.click('#timeline', { position: { x: 330, y: 108 } });
  assert.equal(await selected(), 'checkout | GET balance | "100"');
});

onPage('untaken-job', 'opens on the worker, and names the queue that has the job', async ({ page, finding, selected, press, text }) => {
  assert.match(await finding(), /worker may be waiting on the wrong key.*BRPOP on jobs:email.*api pushed to jobs:emails.*still holds 1 element/);
  assert.equal(await selected(), 'worker | BRPOP jobs:email 0 | never answered');
  assert.ok(await pixels(page, 'wait-soft') > 5000, 'the waits are bars');
  assert.ok(await pixels(page, 'wait', 78, 88) > 10, 'an arrow crosses between the first two lanes');
  await press('d', 'Home');
  assert.match(await text('#data-value'), /^jobs:emails.*list.*"template": "reset"/s);
});

onPage('untaken-job', 'goes from a pop to its push by keyboard', async ({ selected, press, rows }) => {
  await press('Home', 'ArrowDown', 'j');
  assert.match(await selected(), /^worker \| woken brpop jobs:email 0 \| \["jobs:email"/);
  await press('c');
  assert.match(await selected(), /^api \| LPUSH jobs:email \{"template":"welcome"/);
  await press('Enter');
  assert.deepEqual((await rows()).map((row) => row.split(' ')[2]), ['BRPOP', 'LPUSH', 'woken', 'BRPOP', 'disconnected']);
});

onPage('bullmq-retry', 'opens on why the job failed, among its history', async ({ page, finding, rows, selected, press, text }) => {
  assert.match(await finding(), /failure was stored.*failedReason of bull:mail:1 to "SMTP timed out"/);
  assert.match(await selected(), /scriptHMSET bull:mail:1 failedReason/);
  assert.match(await text('#details'), /Error: SMTP timed out/);
  await page.selectOption('#filter-command', 'HINCRBY');
  assert.deepEqual((await rows()).map((row) => row.slice(-9)), ['ats 1 | 1', 'atm 1 | 1', 'ats 1 | 2', 'atm 1 | 2']);
  await page.focus('#list');
  await press('n', 'p', 'c');
  assert.match(await selected(), /EVAL.*delayed/);
});

onPage('every-kind', 'opens on the last error, and steps through the rest', async ({ page, texts, finding, press, rows }) => {
  assert.deepEqual(await texts('.finding b'), ['INCR failed', 'A fault struck', 'A fault never struck', 'A transaction was aborted', 'Nobody heard a message']);
  assert.ok(await pixels(page, 'error') > 2000 && await pixels(page, 'fault') > 2000, 'errors and faults are solid');
  await press('n', 'n');
  assert.match(await finding(), /No command met DROP COMMAND getdel/);
  await press('n');
  assert.match(await finding(), /LPOP list by rival/);
  await page.fill('#filter-key', 'session');
  assert.deepEqual(await rows(), ['server | clock the clock was frozen | ', 'app | SET session ann EX 60 | OK',
    'server | clock the clock advanced by 1m1s | ', 'server | expired session | ', 'app | GET session | (nil)']);
});

onPage('every-kind', 'shows the data by type', async ({ page, texts, press, text }) => {
  const choose = (key) => page.click(`#data-list .code:text-is("${key}")`);
  await press('d');
  await choose('orders');
  assert.deepEqual(await texts('#data-value td'), ['packers', '1', '1', '1-1', '1-1', 'itemtea']);
  await choose('scores');
  assert.deepEqual(await texts('#data-value :is(th, td)'), ['Member', 'Score', 'ann', '1.5']);
  await choose('user');
  assert.equal(await text('#data-value pre'), JSON.stringify({ name: 'Ann', roles: ['admin'] }, null, 2));
  await choose('elsewhere');
  assert.match(await text('#data-value'), /expires in 1.5 min · database 3/);
});

onPage('every-kind', 'follows the system into the dark, and back by a key', async ({ page, press }) => {
  const background = () => page.$eval('body', (body) => getComputedStyle(body).backgroundColor);
  assert.equal(await background(), 'rgb(20, 23, 28)');
  await press('t');
  assert.equal(await background(), 'rgb(255, 255, 255)');
  assert.ok(await pixels(page, 'error') > 2000, 'the timeline is drawn again');
}, { colorScheme: 'dark' });

onPage('hostile-keys', 'shows everything as text', async ({ page, texts, press, text, rows }) => {
  const markup = '</script><img src=x onerror="document.title=1"><!--';
  assert.match(readFileSync(files['hostile-keys'], 'latin1'), /Content-Security-Policy" content="default-src 'none';/);
  const inert = async () => assert.equal(await page.locator('img, aside i, #list i, b b').count(), 0);
  await press('Home');
  for (let i = 0; i < 15; i++) await press('j').then(inert);
  for (const key of ['a*b', '""', '\\xff\\x00\\xfe', '\\\\xff', '__proto__', markup]) {
    await page.fill('#filter-key', key);
    assert.equal((await rows()).length, 1, key);
  }
  await press('Escape', 'd');
  assert.deepEqual(await texts('#data-list .code'), ['""', `"${markup}"`, '\\\\xff', '__proto__', 'a*b', 'aXb', 'hash', 'json', 'line\\nbreak', 'stream',
    '{data}', 'é✓', '\\u{202e}evil', '\\xff\\x00\\xfe']);
  const values = [];
  for (let i = 0; i < 14; i++) {
    values.push(await text('#data-value .stored'));
    await press('j').then(inert);
  }
  assert.equal(values[0], markup);
  assert.equal(values[6], `FieldValue${markup}\\xc3(`);
  assert.match(values[7], /"big": 9007199254740993/);
  assert.equal(await page.title(), 'Understudy trace');
});

onPage('many-events', 'finds the one error, and keeps few elements', async ({ page, selected, press, rows, text }) => {
  assert.match(await text('#shown'), /^100,000 of/);
  assert.match(await selected(), /LPUSH key:500:0 needle \| WRONGTYPE/);
  await press('0');
  assert.ok(await pixels(page, 'error') > 20, 'the error shows among them all');
  await press('End');
  assert.equal(await selected(), 'load-19 | GET key:999:49 | "value 49"');
  assert.ok(await page.locator('body *').count() < 2000);
  await page.check('#to-scale');
  await page.fill('#filter-key', 'key:500:0');
  assert.equal((await rows()).length, 3);
});
