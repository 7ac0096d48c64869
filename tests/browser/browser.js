/* What the browser tests share: Chromium, xref, and a flame graph as its user handles it. */
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { before, after } = require('node:test');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');

const BUILD = process.env.BUILD;
const WORKSPACE = path.join(BUILD, 'browser');
const ROW_HEIGHT = 18;

let browser;

before(async () => {
  fs.mkdirSync(WORKSPACE, { recursive: true });
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ['--disable-gpu', '--disable-quic'],
  });
});

after(() => browser.close());

/* Returns the file's path. */
function save(name, text) {
  fs.writeFileSync(path.join(WORKSPACE, name), text);
  return path.join(WORKSPACE, name);
}

/* Returns the export's path. */
function exportAs(format, input, ...options) {
  const out = `${input}.${format === 'flamegraph' ? 'html' : `${format}.json`}`;

  execFileSync(path.join(BUILD, 'bin/xref'),
    ['-q', 'profile', 'export', input, '--format', format, '--out', out, ...options]);
  return out;
}

/* The test fails if the page has an error, opens a dialog, or asks for anything but a file. */
async function openPage(t, file, options) {
  const page = await browser.newPage({ viewport: { width: 1000, height: 400 }, offline: true,
    ...options });
  const incidents = [];

  page.setDefaultTimeout(120000);
  page.on('pageerror', (error) => incidents.push(error.message));
  page.on('dialog', (dialog) => incidents.push('a dialog') && dialog.dismiss());
  page.on('request', (request) => /^(file|blob|data):/.test(request.url()) ||
    incidents.push(request.url()));
  t.after(async () => {
    await page.screenshot({ path: path.join(WORKSPACE, `${t.name.replace(/\W+/g, '-')}.png`) });
    await page.close();
    assert.deepEqual(incidents, []);
  });
  await page.goto(pathToFileURL(file).href);
  return page;
}

/* A frame is given by how far across it lies, from 0 to 1, and by its depth. "all" has depth 0. */
class Graph {
  constructor(page) {
    this.page = page;
  }

  async pointOf(across, depth) {
    const { x, y, width, height } = await this.page.locator('#graph').boundingBox();
    const offset = (depth + 0.5) * ROW_HEIGHT;
    const isInverted = await this.page.isChecked('#invert');

    return { x, y, left: across * width, top: isInverted ? offset : height - offset };
  }

  /* The lines of the tooltip; none if there is no frame. */
  async hover(across, depth) {
    const { x, y, left, top } = await this.pointOf(across, depth);

    await this.page.mouse.move(x + left, y + top);
    return this.tooltip();
  }

  tooltip() {
    return this.page.locator('#tooltip:visible div').allTextContents();
  }

  async nameAt(across, depth) {
    return (await this.hover(across, depth))[0];
  }

  async click(across, depth) {
    const { x, y, left, top } = await this.pointOf(across, depth);

    await this.page.mouse.click(x + left, y + top);
  }

  /* From near the top of the box, clear of its text. */
  async colourAt(across, depth) {
    const { left, top } = await this.pointOf(across, depth);
    const [red, green, blue] = await this.page.locator('#graph').evaluate(
      (canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data],
      [left, top - 7]);

    return { red, green, blue };
  }

  async search(query) {
    await this.page.fill('#search', query);
    return this.page.textContent('#matched');
  }
}

async function openGraph(t, file, options) {
  const page = await openPage(t, file, options);

  await page.locator('#extent[style]').waitFor();
  return new Graph(page);
}

module.exports = { WORKSPACE, save, exportAs, openPage, openGraph };
