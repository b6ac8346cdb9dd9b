// Drives the console in Chromium, against a real arrayd. "go test" runs every file here that ends in .test.js.
//
// To run one by hand: ARRAYD=path/to/arrayd node --test data.test.js
// With SHOTS=folder the tests leave screenshots there, in both themes.
// With WEB=1 the pages come from the tree, so that a change to them needs no new binary.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const { ARRAYD, SHOTS, WEB, CHROMIUM = "/usr/bin/chromium" } = process.env;
const WEB_FOLDER = fileURLToPath(new URL("../../cmd/arrayd/internal/console/web", import.meta.url));
const PATIENCE = 30_000;

export function launchBrowser() {
  return chromium.launch({ executablePath: CHROMIUM });
}

/** An arrayd process with a console, in a folder of its own. */
export class Server {
  folder = mkdtempSync(path.join(tmpdir(), "arrayd-console-"));
  /** PGUSER and PGPASSWORD, once a test has added an account. */
  login = { PGUSER: "tester" };
  port = "0";
  httpPort = "0";

  /** Starts arrayd serve, at the same ports as before if it has run already. */
  start(...flags) {
    const addresses = ["--listen", `127.0.0.1:${this.port}`, "--http", `127.0.0.1:${this.httpPort}`];
    return this.launch(["serve", "--data", "db", "--memory", "1GiB", ...addresses, ...flags], /listening.*127\.0\.0\.1:(\d+)\D/);
  }

  /** Starts any command that prints a console's address, and waits until its output matches a pattern. */
  async launch(args, ready = /token=\w+\n/) {
    this.process = spawn(ARRAYD, args, { cwd: this.folder });
    this.log = "";
    this.exited = once(this.process, "close");
    await new Promise((resolve, reject) => {
      for (const output of [this.process.stdout, this.process.stderr]) {
        output.on("data", (text) => ready.test((this.log += text)) && resolve());
      }
      this.exited.then(() => reject(new Error(`arrayd ended:\n${this.log}`)), reject);
    });
    [, this.port] = ready.exec(this.log);
    [, this.url, this.httpPort, this.token] = /(https?:\/\/127\.0\.0\.1:(\d+))\/(?:\S*token=(\w+))?/.exec(this.log);
    return this;
  }

  async stop(signal = "SIGTERM") {
    this.process?.kill(signal);
    await this.exited;
  }

  async remove() {
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }

  /** Runs a client command that must succeed, and returns its output. */
  arrayd(...args) {
    return this.#client(args, "");
  }

  #client(args, input) {
    const env = { ...process.env, PGHOST: "127.0.0.1", PGPORT: this.port, ...this.login };
    return execFileSync(ARRAYD, args, { cwd: this.folder, env, input, encoding: "utf8", stdio: "pipe" });
  }

  /** Adds an account whose password is "NAME's password". Client commands then use the first one. */
  addAccount(name, role) {
    this.#client(["user", "add", "--role", role, name], `${name}'s password\n`);
    if (!this.login.PGPASSWORD) this.login = { PGUSER: name, PGPASSWORD: `${name}'s password` };
  }

  /** Runs statements, and returns their results as CSV. */
  run(statements) {
    return this.arrayd("shell", "--csv", "-c", statements);
  }

  /** Writes files, given by name and text, and returns their paths. */
  write(files) {
    return Object.entries(files).map(([name, text]) => {
      const file = path.join(this.folder, name);
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, text);
      return file;
    });
  }

  load(name, files, ...flags) {
    return this.arrayd("load", ...flags, name, ...this.write(files));
  }
}

let browser;

/** Declares a test with a server and a page of its own. It also fails if the page throws, or breaks its security policy. */
export function consoleTest(name, body, { start = (server) => server.start() } = {}) {
  if (!browser) {
    browser = launchBrowser();
    after(async () => (await browser).close());
  }
  test(name, async (t) => {
    const server = new Server();
    const context = await (await browser).newContext({ viewport: { width: 1280, height: 760 }, ignoreHTTPSErrors: true });
    t.after(async () => {
      await context.close();
      await server.remove();
    });
    await start(server);
    context.setDefaultTimeout(Number(process.env.PATIENCE ?? PATIENCE));
    if (WEB) await context.route(/^[^?#]*\/(js\/.*|css\/.*)?$/, serveFromTree);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
    const open = (address) => page.goto(`${server.url}/#/${address}${address.includes("?") ? "&" : "?"}token=${server.token}`);
    try {
      await body({ page, server, open, shoot: (shot) => shoot(page, shot) });
    } catch (error) {
      t.diagnostic(`The page says:\n${await page.locator("body").innerText()}\n${faults.join("\n")}`);
      throw error;
    }
    assert.deepEqual(faults, []);
  });
}

function serveFromTree(route) {
  const { pathname } = new URL(route.request().url());
  return route.fulfill({ path: path.join(WEB_FOLDER, pathname === "/" ? "index.html" : pathname) });
}

async function shoot(page, name) {
  if (!SHOTS) return;
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await page.waitForTimeout(700); // for whatever is drawn again in the new colours
    await page.locator(".chart[aria-busy=true]").first().waitFor({ state: "detached", timeout: 3000 }).catch(() => {}); // a live one never rests
    await page.screenshot({ path: path.join(SHOTS, `${name}-${colorScheme}.png`) });
  }
}

/** Waits until a function returns what is expected. */
export async function eventually(actual, expected) {
  for (const deadline = Date.now() + Number(process.env.PATIENCE ?? PATIENCE); ; ) {
    try {
      return assert.deepEqual(await actual(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
}

/** Returns the texts of the cells in the rows that a table has drawn. */
export function rowsOf(table) {
  return table.locator("tbody tr[aria-rowindex]").evaluateAll((rows) => rows.map((row) => [...row.cells].slice(0, -1).map((cell) => cell.textContent)));
}

/** Does what starts a download, and returns the file's name and text. */
export async function download(page, start) {
  const [file] = await Promise.all([page.waitForEvent("download"), start()]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
}

/** A query that runs until it is cancelled. */
export const ENDLESS = "aggregate(build(<v:double>[i=0:999999999999], sin(i)), sum(v))";
