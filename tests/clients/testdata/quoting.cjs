// Texts with quotes and backslashes stay text through node-postgres, as parameters and as the driver's own literals.
const assert = require('node:assert');
const { execSync } = require('node:child_process');
const { Client } = require(require.resolve('pg', { paths: [execSync('npm root --global').toString().trim()] }));

const AWKWARD = ["it's", '\\', "a\\'b", "\\' or 1=1 --", '\\\\n\\x41\\101', "'; remove(readings); --"];

async function main() {
  const client = new Client();
  await client.connect();
  for (const query of ['SELECT $1 AS p', 'apply(build(<v:int64>[i=0:0], 0), p, $1)']) {
    for (const text of AWKWARD) {
      assert.strictEqual((await client.query(query, [text])).rows[0].p, text);
      assert.strictEqual((await client.query(query.replace('$1', () => client.escapeLiteral(text)))).rows[0].p, text);
    }
  }
  await client.end();
}

main();
