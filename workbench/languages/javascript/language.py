"""JavaScript, as the stages see it."""

from workbench.code.dialects.javascript import JavaScript
from workbench.languages.javascript.build import NodeBuilder
from workbench.languages.managed.language import Managed
from workbench.languages.managed.regression import Form

_TEST = """\
// Run this in the root of the tree, with its input beside it.
import assert from 'node:assert';
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'node:test';

test('the input is handled', () => {
  const folder = mkdtempSync(join(tmpdir(), 'regression-')), copy = join(folder, $INPUT);
  copyFileSync(new URL($INPUT, import.meta.url), copy);
  const { NODE_TEST_CONTEXT, ...env } = process.env;
  const run = spawnSync('timeout', [String($SECONDS), 'sh', '-c', $RUN, 'sh', copy], { encoding: 'utf8', env });
  rmSync(folder, { recursive: true });
  assert.ok(run.status !== null && run.status < 124, 'It timed out, did not start or was killed.');
  assert.doesNotMatch(run.stdout + run.stderr, new RegExp($MARKS, 'm'));
});
"""

LANGUAGE = Managed(JavaScript(), NodeBuilder, Form(_TEST, "node --test {}"))
