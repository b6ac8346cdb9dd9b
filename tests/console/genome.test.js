import assert from "node:assert/strict";
import { consoleTest, download, eventually, rowsOf } from "./harness.js";

const MARKUP = "<img src=x> & 'quotes'";

const peak = (chr, left, right, signal) => `${chr}\t${left}\t${right}\tpeak\t0\t.\t${signal}\t-1\t-1\t0\n`;

/** Loads three samples and two genes. The genes spell their chromosomes without chr. */
function loadStudy(server) {
  server.write({ "sheet.tsv": `file\tcell\tdonor\na.narrowPeak\tK562\t${MARKUP}\nb.narrowPeak\tHepG2\tB\nc.narrowPeak\tK562\tC\n` });
  server.load("PEAKS", {
    "a.narrowPeak": peak("chr1", 1000, 2000, 40) + peak("chr1", 90_000, 100_000, 5) + peak("chr2", 10, 500, 1),
    "b.narrowPeak": peak("chr1", 1500, 3000, 20),
    "c.narrowPeak": peak("chr1", 6000, 7000, 10),
  }, "--meta", "sheet.tsv");
  server.load("GENES", { "genes.bed": "1\t4000\t8000\tALPHA\t0\t+\t4200\t7800\t0\t2\t500,1000\t0,3000\n1\t50000\t52000\tALPHA2\t0\t-\t50000\t50000\t0\t1\t2000\t0\n" });
}

const trackNamed = (page, name) => page.getByRole("region", { name, exact: true });
const locusBox = (page) => page.getByRole("combobox", { name: "Locus or gene" });
const labelsOf = (track) => track.locator(".genome-labels > *").allTextContents();
const drawn = (page) => page.locator(".genome-scroller[aria-busy=false]").waitFor();

async function isAt(page, locus) {
  await eventually(() => locusBox(page).inputValue(), locus);
  await drawn(page);
}

async function goTo(page, text) {
  await locusBox(page).fill(text);
  await page.keyboard.press("Enter");
}

/** Returns how many pixels are painted in each row of a track, at a fraction of its width. A lane's baseline is one. */
function heightsAt(track, fraction, rows) {
  return track.locator("canvas").evaluate((canvas, [fraction, rows]) => {
    const { data } = canvas.getContext("2d").getImageData(Math.floor(canvas.width * fraction), 0, 1, canvas.height);
    const heights = Array(rows).fill(0);
    for (let y = 0; y < canvas.height; y++) heights[Math.floor((y * rows) / canvas.height)] += Number(data[4 * y + 3] > 0);
    return heights;
  }, [fraction, rows]);
}

async function pointIn(track, across, down) {
  const { x, y, width, height } = await track.locator("canvas").boundingBox();
  return [x + across * width, y + down * height];
}

async function savedFigure(page, name) {
  const saved = await download(page, () => page.getByRole("button", { name: "Save as SVG" }).click());
  assert.equal(saved.name, name);
  return saved.text;
}

consoleTest("says how to begin, when there are no regions", async ({ page, open, shoot }) => {
  await open("genome");
  await page.getByText("There are no regions to browse yet").waitFor();
  await shoot("genome-empty");
  await page.getByRole("link", { name: "Load files" }).click();
  assert.match(page.url(), /#\/data/);
});

consoleTest("draws genes, depth and a lane for each sample, with heights that follow the signal", async ({ page, server, open, shoot }) => {
  loadStudy(server);
  await open("genome?locus=chr1:1-10000");
  const peaks = trackNamed(page, "PEAKS");
  await page.getByRole("img", { name: "GENES: ALPHA", exact: true }).waitFor();
  await page.getByRole("img", { name: "Depth of PEAKS: depth up to 2" }).waitFor();
  await page.getByRole("img", { name: "PEAKS: signalValue up to 40" }).waitFor();
  assert.deepEqual(await labelsOf(peaks), ["b", "a", "c"]); // by cell
  const [b, a, c] = (await heightsAt(peaks, 0.175, 3)).map((height) => height - 1);
  assert.ok(a > 40 && Math.abs(a - 2 * b) <= 2 && c === 0, `the heights are ${[a, b, c]}`);
  assert.deepEqual(await heightsAt(peaks, 0.5, 3), [1, 1, 1]);
  await shoot("genome-lanes");

  await page.mouse.move(...(await pointIn(peaks, 0.12, 0.5)));
  await page.locator(".genome-tip").getByText("signalValue 40").waitFor();
  await page.keyboard.press("a");
  await page.locator("pre", { hasText: "region_raster(region_histogram(" }).waitFor();
});

consoleTest("pans and zooms by key, button and mouse, and its address follows", async ({ page, server, open }) => {
  loadStudy(server);
  await open("genome?locus=chr1:20001-28000");
  await isAt(page, "chr1:20,001-28,000");
  await page.keyboard.press("ArrowRight");
  await isAt(page, "chr1:22,001-30,000");
  await page.keyboard.press("+");
  await isAt(page, "chr1:24,001-28,000");
  await page.getByRole("button", { name: "Zoom out" }).click();
  await page.getByRole("button", { name: "Pan left" }).click();
  await isAt(page, "chr1:20,001-28,000");

  const near = (...wanted) => eventually(() => /chr1:(\d+)-(\d+)/.exec(page.url()).slice(1).map((position) => Math.round(position / 100) * 100), wanted);
  const drag = async (from, to) => {
    await page.mouse.move(...from);
    await page.mouse.down();
    await page.mouse.move(...to, { steps: 5 });
    await page.mouse.up();
  };
  const peaks = trackNamed(page, "PEAKS");
  await drag(await pointIn(peaks, 0.75, 0.5), await pointIn(peaks, 0.25, 0.5));
  await near(24_000, 32_000);
  const ruler = page.locator(".genome-ruler");
  await drag(await pointIn(ruler, 0.25, 0.5), await pointIn(ruler, 0.5, 0.5));
  await near(26_000, 28_000);
  await page.mouse.dblclick(...(await pointIn(peaks, 0.5, 0.5)));
  await near(26_500, 27_500);

  const before = await locusBox(page).inputValue();
  await page.reload();
  await isAt(page, before);
  await page.locator(".genome-marker").waitFor(); // The chromosome's length is known.
  await eventually(async () => {
    await page.keyboard.press("-");
    return locusBox(page).inputValue();
  }, "chr1:1-100,000");
});

consoleTest("goes to a gene, a chromosome, a line of BED and the next region, and comes back", async ({ page, server, open, shoot }) => {
  loadStudy(server);
  await open("genome?locus=alpha");
  await isAt(page, "chr1:3,001-9,000");
  await page.keyboard.press("/");
  await page.keyboard.type("alp");
  await eventually(() => page.getByRole("listbox", { name: "Genes" }).getByRole("option").allTextContents(), ["ALPHA 1:4,001-8,000", "ALPHA2 1:50,001-52,000"]);
  await shoot("genome-suggestions");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await isAt(page, "chr1:49,501-52,500");
  await page.keyboard.press("[");
  await isAt(page, "chr1:5,001-8,000");
  await page.keyboard.press("i");
  await page.getByText("PEAKS: 1 region").waitFor();

  await goTo(page, "2");
  await isAt(page, "chr2:1-500");
  await trackNamed(page, "GENES").getByText("No regions on chr2").waitFor();
  await goTo(page, "chr2\t100\t200\tname");
  await isAt(page, "chr2:101-200");
  await page.goBack();
  await isAt(page, "chr2:1-500");

  for (const [text, message] of [["BETA'", "No gene or chromosome is named BETA'"], ["chr9:1-9", "No track has regions on chr9"], ["chr1:9-1", "the lower position first"]]) {
    await goTo(page, text);
    await page.getByRole("alert").getByText(message).waitFor();
  }
  await shoot("genome-unknown");
});

consoleTest("lists the regions at a click, and keeps metadata as text on the page and in the figure", async ({ page, server, open, shoot }) => {
  loadStudy(server);
  await open("genome?locus=chr1:1-10000");
  await page.getByRole("img", { name: "GENES: ALPHA" }).waitFor();
  const peaks = trackNamed(page, "PEAKS");
  await drawn(page);
  await page.mouse.click(...(await pointIn(peaks, 0.175, 0.5)));
  const table = page.getByRole("table", { name: "Regions at the click" });
  await eventually(async () => (await rowsOf(table)).map((row) => row.slice(0, 7)), [["a", "chr1:1,001-2,000", "1000", ".", "peak", "0", "40"]]);
  await page.getByText(`donor: ${MARKUP}`).waitFor();

  await peaks.getByRole("button", { name: "Track settings" }).click();
  await peaks.getByRole("combobox", { name: "Scale" }).selectOption("own");
  await eventually(async () => new Set((await heightsAt(peaks, 0.175, 3)).slice(0, 2)).size, 1);
  await peaks.getByLabel("Name by").selectOption("donor");
  await peaks.getByLabel("Colour by").selectOption("");
  await eventually(() => labelsOf(peaks), [MARKUP, "B", "C"]);
  await drawn(page);
  await shoot("genome-details");

  const figure = await savedFigure(page, "chr1_1-10000.svg");
  for (const text of ["ALPHA", "&lt;img src=x", "0 to 40", "0 to 20", "chr1:1-10,000"]) assert.ok(figure.includes(text), text);
  assert.doesNotMatch(figure, /<img/);

  await table.getByRole("button", { name: "chr1:1,001-2,000" }).click();
  await isAt(page, "chr1:1-3,000");
});

consoleTest("shows the annotation in which it finds a gene, beside a track of pooled regions", async ({ page, server, open }) => {
  loadStudy(server);
  server.load("MORE_GENES", { "more.bed": "chr2\t100\t300\tBETA\n" });
  await open(`genome?locus=chr1:1-10000&track=${encodeURIComponent('select chr, "left", "right" from PEAKS_RD')}`);
  await drawn(page);
  assert.match(await savedFigure(page, "chr1_1-10000.svg"), /sample_1/);
  await goTo(page, "beta");
  await isAt(page, "chr2:51-350");
  await trackNamed(page, "MORE_GENES").waitFor();
});

consoleTest("makes a track of any query, and keeps its tracks in the address", async ({ page, server, open, shoot }) => {
  loadStudy(server);
  await open("genome?locus=chr1:1-10000&dataset=PEAKS&samples=1,3");
  await eventually(() => labelsOf(trackNamed(page, "PEAKS")), ["a", "c"]);
  await page.getByRole("img", { name: "Depth of PEAKS: depth up to 1" }).waitFor();
  const add = async (query) => {
    await page.getByRole("textbox", { name: "Query" }).fill(query);
    await page.getByRole("button", { name: "Add", exact: true }).click();
  };
  await page.getByRole("button", { name: "Add track" }).click();
  await add("aggregate(PEAKS_RD, count(*), sid)");
  await page.getByRole("alert").getByText("a track needs regions").waitFor();
  await shoot("genome-add");
  await page.getByLabel("Title").fill("Doubled");
  await add("project(apply(PEAKS_RD, twice, -2 * signalValue), twice) -- a comment");
  await trackNamed(page, "Doubled").getByText("twice -80 to 0").waitFor();

  await page.getByRole("button", { name: "Add track" }).click();
  await page.getByLabel("Title").fill("From SQL");
  await add(`select sid, chr, "left", "right", "signalValue" from PEAKS_RD where "signalValue" < 30`);
  await trackNamed(page, "From SQL").getByText("signalValue 0 to 20").waitFor();
  assert.deepEqual(await labelsOf(trackNamed(page, "From SQL")), ["b", "a", "c"]);

  await trackNamed(page, "GENES").getByRole("button", { name: "Remove track" }).click();
  await trackNamed(page, "Doubled").getByRole("button", { name: "Track settings" }).click();
  await page.getByRole("button", { name: "Move up" }).click();
  await page.reload();
  await eventually(() => page.locator(".genome-track h2").allTextContents(), ["Depth of PEAKS", "Doubled", "PEAKS", "From SQL"]);
});

consoleTest("adds the track that another screen sends it, with lanes for samples that no metadata lists", async ({ page, server, open }) => {
  loadStudy(server);
  await open(`genome?track=${encodeURIComponent("apply(locus(PEAKS_RD, 'chr2'), sid, 77)")}`);
  await isAt(page, "chr2:1-500");
  await eventually(async () => (await labelsOf(page.locator(".genome-track").last())).includes("sample_77"), true);
  assert.doesNotMatch(page.url(), /[?&]track=/);
});

consoleTest("runs no write that an address names, and shows each track's own failure", async ({ page, server, open, shoot }) => {
  loadStudy(server);
  const tracks = [{ query: "remove(PEAKS_RD)" }, { query: "store(PEAKS_RD, COPIED)" }, { query: "LATER_RD" }, {}];
  await open(`genome?locus=chr1:1-10000&tracks=${encodeURIComponent(JSON.stringify(tracks))}`);
  await page.getByRole("img", { name: "PEAKS: signalValue up to 40" }).waitFor();
  await eventually(() => page.locator(".genome-track").getByRole("alert").count(), 3);
  await shoot("genome-failing");
  assert.doesNotMatch(server.run("list('arrays')"), /COPIED/);
  assert.match(server.run("op_count(PEAKS_RD)"), /0,5/);

  await drawn(page);
  server.load("LATER", { "later.bed": "chr1\t5\t9\n" });
  await trackNamed(page, "LATER").getByRole("button", { name: "Try again" }).click();
  await page.getByRole("img", { name: "LATER: regions up to 1" }).waitFor();

  await open("genome?locus=chr1:1-10000&tracks=[{%22que");
  await page.getByText("The tracks in the address are damaged").waitFor();
});

consoleTest("shows that it is busy, and never lets a slow reply overwrite a later one", async ({ page, server, open, shoot }) => {
  loadStudy(server);
  await open("genome?locus=chr1:1-10000");
  await page.getByRole("img", { name: "GENES: ALPHA" }).waitFor();
  const held = [];
  await page.route("**/api/genome/pixels", (route) => (route.request().postDataJSON().left < 50_000 ? held.push(route) : route.continue()));
  await page.keyboard.press("ArrowRight");
  await page.locator(".genome-scroller[aria-busy=true]").waitFor();
  await shoot("genome-busy");
  await goTo(page, "chr1:90001-100000");
  await page.getByRole("img", { name: "PEAKS: signalValue up to 5" }).waitFor();
  await Promise.all(held.map((route) => route.continue()));
  await drawn(page);
  assert.equal(await page.getByRole("img", { name: "PEAKS: signalValue up to 5" }).count(), 1);
});

consoleTest("sums many samples into a heat strip, whose size follows the pixels", async ({ page, server, open, shoot }) => {
  /** In each dataset the even samples have regions in the first half of the view, and the odd ones in the second. */
  const load = (name, samples, regions) => {
    const lines = (i) => Array.from({ length: regions }, (_, r) => `chr1\t${(i % 2) * 50_000 + r * 100}\t${(i % 2) * 50_000 + r * 100 + 30_000}\n`).join("");
    const files = Array.from({ length: samples }, (_, i) => [[`${name}/s${i}.bed`, lines(i)], [`${name}/s${i}.bed.meta`, `kind\t${i % 2 ? "odd" : "even"}\n`]]);
    server.write(Object.fromEntries(files.flat()));
    server.arrayd("load", name, name);
  };
  load("FEW", 840, 1);
  load("MANY", 1680, 50);
  const sizes = [];
  for (const name of ["FEW", "MANY"]) {
    const heat = page.waitForResponse((reply) => reply.url().endsWith("/pixels") && reply.request().postDataJSON().display === "heat");
    await open(`genome?dataset=${name}&locus=chr1:1-100000`);
    sizes.push((await (await heat).body()).length);
    const track = trackNamed(page, name);
    await eventually(() => labelsOf(track), ["even", "odd"]);
    assert.deepEqual([await heightsAt(track, 0.1, 2), await heightsAt(track, 0.45, 2), await heightsAt(track, 0.6, 2)], [[210, 0], [0, 0], [0, 210]]);
  }
  assert.ok(sizes[1] < 1.01 * sizes[0], `a hundred times the regions took ${sizes[1]} bytes, against ${sizes[0]}`);
  await shoot("genome-heat");
  await drawn(page);
  assert.match(await savedFigure(page, "chr1_1-100000.svg"), /<image preserveAspectRatio="none" /);
});

consoleTest("draws pooled regions as a heat strip", async ({ page, server, open }) => {
  loadStudy(server);
  const tracks = [{ query: 'select chr, "left", "right" from PEAKS_RD', title: "Pooled", display: "heat" }];
  await open(`genome?locus=chr1:1-10000&tracks=${encodeURIComponent(JSON.stringify(tracks))}`);
  await page.getByRole("img", { name: "Pooled: mean" }).waitFor();
  await drawn(page);
  assert.equal(await page.getByRole("alert").count(), 0);
  assert.ok((await heightsAt(trackNamed(page, "Pooled"), 0.175, 1))[0] > 0);
});
