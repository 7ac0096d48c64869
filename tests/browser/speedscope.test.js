'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const { test } = require('node:test');
const { save, exportAs, openPage } = require('./browser.js');

const release = (name) => require.resolve(`speedscope/dist/release/${name}`);
const exported = (name, text) =>
  exportAs('speedscope', save(name, text), '--input-format', 'folded');

test('the export follows the schema that speedscope publishes', () => {
  const file = exported('schema', 'main;"quoted\\";schedule_[k] 3\n 1\n');

  execFileSync('/usr/bin/jsonschema', ['--instance', file, release('file-format-schema.json')]);
});

test('speedscope opens the export, and shows its totals', async (t) => {
  const page = await openPage(t, release('index.html'));

  await page.setInputFiles('input[type=file]', exported('totals', 'main;lex 75\nmain 25\n'));
  await page.getByText('Sandwich').click();

  const row = await page.locator('tr', { hasText: 'lex' }).textContent();

  assert.match(row, /^75 \(75%\).*75 \(75%\)/);
});
