import assert from "node:assert/strict";
import { consoleTest, download, ENDLESS, eventually, rowsOf } from "./harness.js";

const addressOf = (q, params = {}) => `query?${new URLSearchParams({ q, ...params })}`;
const editorOf = (page) => page.getByRole("textbox", { name: "Query" });
const result = (page) => rowsOf(page.getByRole("table", { name: "Result" }));

async function run(page, text) {
  await editorOf(page).fill(text);
  await page.keyboard.press("Control+Enter");
}

consoleTest("completes names, explains the operator at the cursor, and keeps a history", async ({ page, server, open, shoot }) => {
  server.run("store(build(<rainfall:int64>[day=1:3], day * 10), WEATHER)");
  await open("query");
  await page.getByText("start from one of these").waitFor();
  await page.keyboard.type("filt");
  await page.keyboard.press("Enter");
  await page.keyboard.type("wea");
  await page.keyboard.press("Tab");
  await page.keyboard.type(", ra");
  await page.getByRole("option", { name: "rainfall", selected: true }).waitFor();
  assert.match(await page.getByRole("complementary", { name: "Help" }).innerText(), /filter\(array/);
  await shoot("query-completing");
  await page.keyboard.press("Enter");
  await page.keyboard.type(" > 15)");
  assert.equal(await editorOf(page).inputValue(), "filter(WEATHER, rainfall > 15)");
  await page.keyboard.press("Control+Enter");
  await eventually(() => result(page), [["2", "20"], ["3", "30"]]);

  await run(page, "SELECT sum(rainfall) AS total FROM WEATHER");
  await eventually(() => result(page), [["60"]]);
  await page.getByRole("tab", { name: "Plan" }).click();
  await page.getByRole("button", { name: "Measure each step" }).click();
  await page.locator(".plan", { hasText: /aggregate\(WEATHER[^]*scan WEATHER.*cells/ }).waitFor();
  await shoot("query-plan");
  await page.getByRole("navigation", { name: "History" }).getByRole("link", { name: "filter(" }).click();
  await eventually(() => editorOf(page).inputValue(), "filter(WEATHER, rainfall > 15)");
});

consoleTest("marks an error where it is", async ({ page, open, shoot }) => {
  await open("query");
  await run(page, "apply(build(<v:int64>[i=0:3], i), s, '🧬é', w,\n  valu + 1)");
  assert.match(await page.getByRole("alert").innerText(), /valu/);
  assert.equal(await page.locator(".editor mark").innerText(), "valu");
  await shoot("query-failing");
  await run(page, "create array A <v:int64>[i=0:3];\nSELECT nothing FROM A");
  await eventually(() => page.locator(".editor mark").innerText(), "nothing");
  assert.match(await page.getByRole("alert").innerText(), /statement 2.*stays done/);
});

consoleTest("shows progress, and cancels on the server", async ({ page, server, open, shoot }) => {
  await open(addressOf(ENDLESS));
  await page.getByText(/Running for .* cells processed/).waitFor();
  await shoot("query-busy");
  await page.getByRole("button", { name: "Cancel" }).click();
  await page.getByText("Cancelled").waitFor();
  await eventually(() => server.run("list('queries')").includes("sin(i)"), false);
});

consoleTest("never writes on opening an address", async ({ page, server, open }) => {
  server.run("store(build(<v:int64>[i=0:3], i), A)");
  for (const write of ["remove(A)", "store(build(<v:int64>[i=0:3], 7), A)", "SET default_transaction_read_only = off; remove(A)", "DROP TABLE A"]) {
    await open(addressOf(write));
    await eventually(() => editorOf(page).inputValue(), write);
    await page.getByText("did not run it").waitFor();
    assert.equal(server.run("aggregate(A, sum(v) as s)"), "i,s\n0,6\n");
  }
  await page.getByRole("button", { name: "Run" }).click();
  await page.getByText("Done in").waitFor();
  assert.doesNotMatch(server.run("list('arrays')"), /A</);
});

consoleTest("pages through a large result, and downloads all of one", async ({ page, open, shoot }) => {
  await open(addressOf("build(<v:int64>[i=1:2500500], i * 2)"));
  await page.getByRole("button", { name: "Next" }).click();
  await eventually(async () => (await result(page))[0], ["1001", "2002"]);
  await page.getByRole("button", { name: "Last" }).click();
  await page.getByText("Rows 2,500,001 to 2,500,500 of 2,500,500").waitFor();
  await page.reload();
  await page.getByText("Rows 2,500,001").waitFor();
  await page.locator(".grid").press("End");
  await eventually(async () => (await result(page)).at(-1), ["2500500", "5001000"]);
  await shoot("query-table");

  await run(page, "build(<s:string>[i=1:3000], '=1+1')");
  await page.getByRole("cell", { name: "=1+1" }).first().waitFor();
  await page.getByRole("button", { name: "Download" }).click();
  const submit = () => page.getByRole("dialog").getByRole("button", { name: "Download" }).click();
  await page.getByLabel("Format").selectOption("bed");
  await submit();
  await page.getByRole("dialog").getByRole("alert").waitFor();
  await shoot("query-download");
  await page.getByLabel("Format").selectOption("csv");
  const { name, text } = await download(page, submit);
  assert.equal(name, "result.csv");
  assert.equal(text.match(/^\d+,"?'=1\+1"?$/gm).length, 3000);
});

consoleTest("draws each kind of chart, and saves a query with its chart", async ({ page, server, open, shoot }) => {
  const q = "apply(build(<wave:double>[i=0:39], sin(i / 4.0)), noise, cos(i * i), row, i / 8, col, i % 8)";
  await open(addressOf(q, { tab: "chart" }));
  const svg = async () => (await download(page, () => page.getByRole("button", { name: "Save SVG" }).click())).text;
  const drawn = () => page.locator(".chart[aria-busy=false] img").waitFor();
  const choices = {
    line: [{ Y: "wave" }, />wave</],
    bar: [{ Length: "noise" }, />noise by i</],
    heatmap: [{ Vertical: "row", Horizontal: "col", Colour: "wave" }, /<image[^]*/],
    scatter: [{ X: "wave", Y: "noise" }, />wave<[^]*>noise</],
  };
  for (const [kind, [axes, expected]] of Object.entries(choices)) {
    await page.getByLabel("Kind").selectOption(kind);
    for (const [label, column] of Object.entries(axes)) await page.getByLabel(label, { exact: true }).selectOption(column);
    await drawn();
    assert.match(await svg(), expected);
    await shoot(`query-${kind}`);
  }

  const name = "../it's <b>\\mine";
  await page.keyboard.press("Control+s");
  await page.getByLabel("Name").fill(name);
  await page.keyboard.press("Enter");
  await page.getByText("Saved.", { exact: true }).waitFor();
  await server.stop();
  await server.start();
  await open("query");
  await page.getByRole("link", { name }).click();
  await drawn();
  assert.deepEqual([await editorOf(page).inputValue(), await page.getByLabel("Kind").inputValue()], [q, "scatter"]);
  await page.getByRole("button", { name: `Remove ${name}` }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await page.getByRole("link", { name }).waitFor({ state: "detached" });
});

consoleTest("shows a grid as a heat map with a slider, and averages a large one", async ({ page, open, shoot }) => {
  await open(addressOf("build(<v:double>[t=5:9; y=0:19; x=0:39], t * 1000 + sin(x / 5.0) * y)", { tab: "heat" }));
  await page.getByRole("slider", { name: "t" }).press("End");
  await page.getByRole("img", { name: "t = 9" }).waitFor();
  await page.reload();
  const { text } = await download(page, () => page.getByRole("button", { name: "Save SVG" }).click());
  assert.match(text, />9,000 </);
  await page.getByLabel("Vertical", { exact: true }).selectOption("t");
  await page.getByRole("slider", { name: "y" }).waitFor();

  await open(addressOf("build(<v:double>[y=100:1599; x=0:1999], sin(x / 200.0) * y)", { tab: "heat" }));
  await page.getByText("Means of 3 × 4 cells").waitFor();
  await page.getByRole("img", { name: "regrid" }).waitFor();
  await shoot("query-large-grid");

  const dimensions = "time coords datetime('2006-04-16', '2006-05-16'); lat coords float(-0.1, 0.1, 0.3); lon coords double(0 to 359.75 by 0.25)";
  await open(addressOf(`build(<v:double>[${dimensions}], month(time) * 100 + lat * 10 + sin(lon / 30))`, { tab: "heat" }));
  await page.getByRole("slider", { name: "time" }).press("End");
  await page.getByText("2006-05-16 00:00:00").waitFor();
  const map = (await download(page, () => page.getByRole("button", { name: "Save SVG" }).click())).text;
  const depthOf = (label) => Number(map.match(new RegExp(`y="([-\\d.]+)"[^>]*>${label}<`))[1]);
  assert.ok(depthOf("0.3") < depthOf("-0.1"), "the greatest latitude is at the top");
  assert.match(map, />500 </); // May's values are on the scale
  await shoot("query-coords");
});

consoleTest("sorts integers that differ only beyond 2^53", async ({ page, open }) => {
  await open(addressOf("build(<ns:int64>[i=0:3], iif(i < 2, 1700000000000000009 - i, -1700000000000000000 - i))"));
  await page.getByRole("button", { name: "ns", exact: true }).click();
  await eventually(async () => (await result(page)).map(([i]) => i), ["3", "2", "1", "0"]);
});
