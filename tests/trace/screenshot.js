// Remakes docs/trace.png.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launch, open, painted, record } from './browser.js';

const dir = mkdtempSync(join(tmpdir(), 'trace-'));
const browser = await launch();
try {
  const { page } = await open(browser, record('lost-update', dir), { viewport: { width: 1440, height: 690 } });
  await page.keyboard.press('Escape');
  await page.keyboard.press('0');
  await painted(page);
  await page.screenshot({ path: join(import.meta.dirname, '../../docs/trace.png') });
} finally {
  await browser.close();
  rmSync(dir, { recursive: true });
}
