import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { consoleTest, download, eventually, rowsOf } from "./harness.js";

const PEAKS = {
  "a.bed": "chr1\t10\t20\nchr1\t15\t30\n",
  "b.bed": "chr2\t5\t9\n",
  "c.bed": "chr1\t1\t2\nchr1\t3\t4\nchr1\t5\t6\n",
  "d.bed": "chr3\t7\t8\n",
};
const SHEET = { "sheet.csv": "file,tissue,age\na.bed,liver,9\nb.bed,heart,40\nc.bed,liver,100\nd.bed,heart,55\n" };

const choose = (page, files) => page.locator("input[type=file]").setInputFiles(files);
const pressLoad = (page) => page.getByRole("button", { name: "Load", exact: true }).click();

consoleTest("loads files and a sheet into an empty database", async ({ page, server, open, shoot }) => {
  await open("data");
  await page.getByText("The database is empty").waitFor();
  await shoot("data-empty");
  await choose(page, server.write({ ...PEAKS, "sheet.csv": `${SHEET["sheet.csv"]}absent.bed,lung,1\n` }));
  assert.equal(await page.getByLabel("Sample sheet", { exact: true }).inputValue(), "sheet.csv");
  await page.getByLabel("Name", { exact: true }).fill("DS");

  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route("**/api/catalogue", (route) => held.then(() => route.continue()));
  await pressLoad(page);
  await page.getByRole("progressbar").waitFor();
  await shoot("data-busy");
  release();

  await page.getByText("Loaded 7 regions of 4 samples").waitFor();
  assert.match(await page.locator(".notices").innerText(), /^sheet\.csv.*absent\.bed/);
  await shoot("data-loaded");
  await page.getByRole("link", { name: "Open DS" }).click();
  await eventually(async () => (await rowsOf(page.getByRole("table")))[2], ["", "c", "3", "3", "100", "liver", "c.bed"]);
});

consoleTest("names the file and line of a bad row, and stores nothing until it may be skipped", async ({ page, server, open, shoot }) => {
  await open("data?open=load");
  await choose(page, server.write({ "good.bed": "chr1\t1\t2\n", "bad.bed": "chr1\t1\t2\nchr1\t9\t3\n" }));
  await pressLoad(page);
  assert.match(await page.getByRole("alert").innerText(), /^bad\.bed:2: /);
  assert.doesNotMatch(server.run("list('arrays')"), /SAMPLES/);
  await page.getByText("More options").click();
  await shoot("data-failing");
  const [edited] = server.write({ "good.bed": "chr1\t1\t2\nchr1\t5\t6\n" });
  utimesSync(edited, 1e9, 1e9); // since the browser goes by the time, to the second
  await pressLoad(page);
  await page.getByText("good.bed has been changed").waitFor();
  await choose(page, edited);
  await page.getByLabel("Other flags").fill("skip-bad 1");
  await pressLoad(page);
  await page.getByText("is not a flag").waitFor();
  await page.getByLabel("Other flags").fill("--skip-bad 1");
  await pressLoad(page);
  await page.getByText(/Loaded 3 regions.*skipping 1 bad row/).waitFor();
});

consoleTest("forgets the name and the choice to replace once the files are cleared", async ({ page, server, open }) => {
  server.load("KEPT", { "kept.bed": "chr1\t1\t2\n" });
  await open("data?open=load");
  await choose(page, server.write({ "bad.bed": "chr1\t9\t3\n" }));
  await page.getByRole("textbox", { name: "Name", exact: true }).fill("KEPT");
  await page.getByLabel("If the name is taken").selectOption("replace");
  await pressLoad(page);
  await page.getByRole("alert").waitFor();
  await page.getByRole("button", { name: "Clear" }).click();
  assert.equal(await page.getByRole("alert").count(), 0);
  await choose(page, server.write({ "other.bed": "chr1\t5\t6\n" }));
  assert.equal(await page.getByRole("textbox", { name: "Name", exact: true }).inputValue(), "OTHER");
  assert.equal(await page.getByLabel("If the name is taken").inputValue(), "");
});

consoleTest("loads a dropped table as an array, and lists its schema and versions", async ({ page, server, open }) => {
  await open("data?open=load");
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["day,rain\n1,0.5\n2,3\n"], "my weather.csv"));
    return transfer;
  });
  await page.locator(".drop-zone").dispatchEvent("drop", { dataTransfer });
  await page.getByText("More options").click();
  await page.getByLabel("Dimensions").fill("day");
  await pressLoad(page);
  await page.getByRole("link", { name: "Open MY_WEATHER" }).click();
  await eventually(() => rowsOf(page.getByRole("table")), [["1", "0.5"], ["2", "3"]]);
  server.run("delete(MY_WEATHER, day = 1)");
  await page.getByRole("tab", { name: "Cells" }).press("ArrowRight");
  await eventually(async () => (await rowsOf(page.getByRole("table"))).map((row) => row.slice(0, 3)), [["day", "dimension", "int64"], ["rain", "attribute", "double"]]);
  await page.getByRole("tab", { name: "Versions" }).click();
  await eventually(async () => (await rowsOf(page.getByRole("table"))).map(([version]) => version), ["2", "1"]);
});

consoleTest("filters, sorts and selects samples, through a reload and on to another screen", async ({ page, server, open }) => {
  server.load("DS", PEAKS, "--meta", ...server.write(SHEET));
  await open("data?open=dataset:DS");
  const names = async () => (await rowsOf(page.getByRole("table"))).map((row) => row[1]);
  await page.getByRole("button", { name: "age" }).click();
  await eventually(names, ["a", "b", "d", "c"]);
  await page.getByRole("searchbox").fill("AGE >= 40");
  await eventually(names, ["b", "d", "c"]);
  for (const [filter, kept] of Object.entries({ HEAR: ["b", "d"], 'tissue!="liver" age<50': ["b"], "age=9.0": ["a"], "tissue=heart tissue=absent": ["b", "d"], "absent=1": [] })) {
    await page.getByRole("searchbox").fill(filter);
    await eventually(names, kept);
  }
  await page.getByText("No sample matches").waitFor();
  await page.getByRole("searchbox").fill("age>=40");
  await page.getByLabel("tissue", { exact: true }).selectOption("heart");
  await page.getByLabel("Select all that are shown").check();
  await page.reload();
  await eventually(names, ["b", "d"]);
  await page.getByText("2 of 4 samples · 2 selected").waitFor();

  await page.getByRole("button", { name: "Download" }).click();
  await page.getByLabel("Format").selectOption("bed");
  const { name, text } = await download(page, () => page.getByRole("dialog").getByRole("button", { name: "Download" }).click());
  assert.equal(name, "DS.bed");
  assert.deepEqual(text.match(/^chr\d/gm), ["chr2", "chr3"]);

  await page.getByRole("navigation", { name: "Screens" }).getByRole("link", { name: "Query" }).click();
  await page.getByRole("link", { name: "How many regions has each sample?" }).click();
  await page.getByRole("tab", { name: "Table" }).click();
  await eventually(() => rowsOf(page.getByRole("table")), [["2", "1"], ["4", "1"]]);
  assert.equal(await page.getByRole("group", { name: "Selection" }).innerText(), "DS · 2 samples");
});

consoleTest("keeps file names, metadata and arrays' names as text", async ({ page, server, open }) => {
  const [markup, formula] = ["<img src=x onerror=alert(1)>", "=1+1"];
  await open("data?open=load");
  await choose(page, server.write({ [`${markup}.bed`]: "chr1\t1\t2\n", [`${markup}.bed.meta`]: `constructor\t<b>'); remove(X)\nnote\t${formula}\n`, "plain.bed": "chr1\t1\t2\n" }));
  await pressLoad(page);
  await page.getByRole("link", { name: "Open SAMPLES" }).click();
  await eventually(async () => (await rowsOf(page.getByRole("table"))).map((row) => [row[1], row[4], row[5]]).sort(), [[markup, "<b>'); remove(X)", formula], ["plain", "", ""]]);
  assert.equal(await page.locator("main img, main b").count(), 0);
});

consoleTest("shows the demo's data", async ({ page, open, shoot }) => {
  await open("data");
  await eventually(async () => (await rowsOf(page.getByRole("table"))).map(([name, kind]) => `${kind} ${name}`), [
    "dataset GENES", "dataset PEAKS", "array CHROMOSOMES", "array TEMPERATURE", "view read_quality", "view recent_reads", "stream reads",
  ]);
  await shoot("data-overview");
  await open("data?open=dataset:PEAKS&dataset=PEAKS&samples=2-5");
  await page.getByText("48 samples · 4 selected").waitFor();
  await page.keyboard.press("a");
  await page.getByText("filter(PEAKS_RD, sid >= 2 and sid <= 5)").waitFor();
  await shoot("data-samples");
  await page.keyboard.press("a");
  await open("data?open=array:TEMPERATURE");
  await page.getByRole("img", { name: "month = 1)" }).waitFor();
  await shoot("data-grid");
  await page.getByRole("tab", { name: "Schema" }).click();
  await page.getByRole("cell", { name: "-89 to 89, 90 values" }).waitFor();
  await open("data?open=stream:reads&tab=state");
  await page.getByRole("cell", { name: "rows_in" }).waitFor();
  await open("live");
  await eventually(() => page.getByRole("img", { name: "Chart of" }).count(), 2);
  await shoot("live-busy");
  await open("query");
  await page.getByRole("link", { name: "How alike the samples are" }).waitFor();
  await shoot("query-empty");
  for (const example of ["How many regions", "Where do the most", "How long are", "Peaks in each sample", "How alike"]) {
    await open("query");
    await page.getByRole("link", { name: example }).first().click();
    await page.getByText(/rows · \d/).waitFor();
  }
  await page.getByRole("img", { name: "Chart of" }).waitFor();
  await shoot("query-saved");
}, { start: (server) => server.launch(["demo", "--ui", "--no-open", "--http", "127.0.0.1:0"]) });

/** Drops folders, given as objects of files' texts and further folders. A test cannot drag real ones. */
function dropFolders(page, folders) {
  return page.locator(".drop-zone").evaluate((zone, folders) => {
    const entryOf = ([name, content]) => {
      if (typeof content === "string") return { name, isDirectory: false, file: (give) => give(new File([content], name)) };
      const unread = Object.entries(content).map(entryOf);
      return { name, isDirectory: true, createReader: () => ({ readEntries: (give) => give(unread.splice(0)) }) };
    };
    const items = Object.entries(folders).map((folder) => ({ webkitGetAsEntry: () => entryOf(folder) }));
    zone.dispatchEvent(Object.assign(new Event("drop"), { dataTransfer: { items } }));
  }, folders);
}

consoleTest("says so when a dropped file would not be loaded, and keeps the choice of no sheet", async ({ page, open }) => {
  const region = "chr1\t1\t2\n";
  await open("data?open=load");
  await dropFolders(page, { rep1: { "peaks.bed": region }, rep2: { "peaks.bed": region } });
  await page.getByRole("alert").getByText("Several of these files are named peaks.bed").waitFor();
  await dropFolders(page, { rep1: { "peaks.bed": region, "more.txt": region, old: { "first.bed": region } } });
  await page.getByText("rep1/old is a folder within a folder").waitFor();
  await page.getByLabel("Sample sheet", { exact: true }).selectOption("");
  await dropFolders(page, { rep2: { "peaks.bed": region } });
  await page.getByText("peaks.bed has taken the place").waitFor();
  assert.equal(await page.getByLabel("Sample sheet", { exact: true }).inputValue(), "");
});

consoleTest("names the form's fields in its messages, and not the flags that they stand for", async ({ page, server, open }) => {
  server.load("TAKEN", { "a.bed": "chr1\t1\t2\n" });
  await open("data?open=load");
  const loadAnew = async (files) => {
    await choose(page, server.write(files));
    await pressLoad(page);
    const message = await page.getByRole("alert").innerText();
    const notices = await page.locator(".notices").innerText();
    await page.getByRole("button", { name: "Clear" }).click();
    return `${message}\n${notices}`;
  };
  const taken = await loadAnew({ "taken.bed": "chr1\t1\t2\n" });
  assert.match(taken, /“Add to it”.*“Update its samples”.*“Replace all of it”/);
  assert.doesNotMatch(taken, /--/);
  assert.match(await loadAnew({ "dates.csv": "day,rain\n01/02/2020,1\n" }), /Type flags such as --date-order in “Other flags”/);
  assert.match(await loadAnew({ "--replace.bed": "chr1\t1\t2\nchr1\t1\ta --format b\n" }), /^--replace\.bed:2: .*a --format b/);

  await open("data?open=dataset:TAKEN");
  await page.getByRole("button", { name: "Download" }).click();
  await page.getByLabel("Format").selectOption("bigBed");
  await page.getByRole("dialog").getByRole("button", { name: "Download" }).click();
  await page.getByRole("alert").getByText("give “Chromosome sizes”").waitFor();
});

consoleTest("does not call a stored load a failure, nor an unanswered one a success", async ({ page, server, open }) => {
  await open("data?open=load");
  await choose(page, server.write({ "a.bed": "chr1\t1\t2\n" }));
  await page.route("**/api/load", (route) => route.fulfill({ body: '{"read":9,"total":9}\n' }), { times: 1 });
  await pressLoad(page);
  await page.getByRole("alert").getByText("look at the data before you load again").waitFor();
  await page.route("**/api/catalogue", (route) => route.abort());
  await pressLoad(page);
  await page.getByText("Loaded 1 region").waitFor();
});
