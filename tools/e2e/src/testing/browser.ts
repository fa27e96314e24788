import { ensureChromium } from '@tenantry/toolchain';
import axe from 'axe-core';
import { type Browser, chromium, type Locator, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

const PATIENCE = { timeout: 180_000, interval: 200 };

export async function launchChromium(): Promise<Browser> {
  const quiet = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--no-first-run'];
  return chromium.launch({
    executablePath: await ensureChromium(),
    args: ['--disable-gpu', '--disable-quic', ...quiet],
  });
}

/** A page that ends with the test. `errors` gets what it throws, and what the console reports, such as a policy's. */
export async function openTab(browser: Browser): Promise<{ page: Page; errors: string[] }> {
  const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, colorScheme: 'light' });
  onTestFinished(() => page.close());
  page.setDefaultTimeout(PATIENCE.timeout);
  const errors: string[] = [];
  page.on('pageerror', ({ message }) => errors.push(message));
  page.on('console', (message) => {
    // Chromium logs each request that is refused or fails, and the tests cause those of the API.
    const isOfApi = message.text().startsWith('Failed to load') && message.location().url.includes('/api/v1/');
    if (message.type() === 'error' && !isOfApi) errors.push(message.text());
  });
  return { page, errors };
}

/** For `expect`'s matchers, on the text of each element found. It waits until they hold. */
export function textsOf(locator: Locator) {
  const texts = async () => (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
  return expect.poll(texts, PATIENCE);
}

/** Waits until the elements' text holds each of these. */
export async function shows(locator: Locator, ...texts: string[]): Promise<void> {
  const whole = async () => (await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ');
  for (const text of texts) await expect.poll(whole, PATIENCE).toContain(text);
}

/** With axe-core's rules, which cover the contrast of AA. */
export async function expectAccessible(page: Page): Promise<void> {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const violations = await page.evaluate(`axe.run({ resultTypes: ['violations'], preload: false }).then(
    ({ violations }) => violations.map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary]))`);
  expect(violations).toEqual([]);
}
