import assert from "node:assert/strict";
import { consoleTest, download, eventually, rowsOf } from "./harness.js";

/** Returns BED with a region in each of some places, which are a kilobase apart. */
const bed = (first, count, chr = "chr1") => Array.from({ length: count }, (_, i) => `${chr}\t${(first + i) * 1000}\t${(first + i) * 1000 + 100}\n`).join("");

function loadPeaks(server) {
  server.write({ "sheet.tsv": "file\tcell\tp\nfar.bed\tHeLa\t1\nnear.bed\t=1+1\t2\nsame.bed\t<b>K562</b>\t3\n" });
  server.load("PEAKS", { "far.bed": bed(500, 40), "near.bed": bed(30, 40), "same.bed": bed(0, 40) }, "--meta", "sheet.tsv");
}

const drop = (page, name, text) => page.locator("input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
const ranked = (page, ...columns) => async () => (await rowsOf(page.getByRole("table", { name: "Ranked samples" }))).map((row) => columns.map((c) => row[c]));
const [SAMPLE, STRENGTH, OVERLAPS, CELL] = [1, 2, 5, 7];

consoleTest("says how to begin, when there is nothing to search", async ({ page, open, shoot }) => {
  await open("search");
  await page.getByText("There are no samples to search yet").waitFor();
  await shoot("search-empty");
});

consoleTest("ranks the samples with their metadata, and leads on to the genome browser", async ({ page, server, open, shoot }) => {
  loadPeaks(server);
  await open("search");
  await page.getByText("Which of the samples of PEAKS look like yours?").waitFor();
  await shoot("search-start");
  await drop(page, "mine.bed", bed(0, 40, "1"));
  await eventually(ranked(page, SAMPLE, OVERLAPS, CELL), [["same", "40", "<b>K562</b>"], ["near", "10", "=1+1"], ["far", "0", "HeLa"]]);
  await page.getByText("2 of 3 samples with q below 0.05").waitFor();
  await page.getByText("renamed to match the dataset's").waitFor();
  await shoot("search-ranked");

  const { text } = await download(page, () => page.getByRole("button", { name: "Download CSV" }).click());
  assert.match(text, /^sample,sid,n11,.*,cell,file,p\nsame,3,40,.*\nnear,2,10,.*,"?'=1\+1"?,near.bed,2\nfar,/);

  await page.getByRole("link", { name: "near", exact: true }).click();
  await eventually(() => page.getByRole("region", { name: "PEAKS", exact: true }).locator(".genome-label").allTextContents(), ["near"]);
  await page.getByRole("link", { name: "Search" }).click(); // with that one sample selected
  await eventually(ranked(page, SAMPLE), [["near"]]);
});

consoleTest("agrees with arrayd search, for sizes and for a universe", async ({ page, server, open }) => {
  loadPeaks(server);
  server.load("HG19", { "hg19.chrom.sizes": "chr1\t9000000\n" });
  server.load("OPEN", { "open.bed": bed(0, 900) });
  server.write({ "mine.bed": bed(10, 40), "genome.sizes": "chr1\t5000000\n" });
  const printed = (...flags) => server.arrayd("search", "PEAKS", "mine.bed", "--csv", ...flags).trim().split("\n").slice(1)
    .map((line) => line.split(",")).map((row) => [row[0], Math.abs(row[8]).toFixed(1), row[2]]);
  await open("search?dataset=PEAKS&against=sizes");
  await page.getByText("How long are the chromosomes?").waitFor();
  await drop(page, "wrong.sizes", "chr1\t99\n");
  await page.getByRole("button", { name: "Choose another file" }).click();
  await drop(page, "genome.sizes", "chr1\t5000000\n");
  await page.getByText("Drop a peak file").waitFor();
  await drop(page, "mine.bed", bed(10, 40));
  await eventually(ranked(page, SAMPLE, STRENGTH, OVERLAPS), printed("--sizes", "genome.sizes"));
  await page.getByRole("combobox", { name: "against" }).selectOption("sizes:HG19");
  await eventually(ranked(page, SAMPLE, STRENGTH, OVERLAPS), printed("--sizes", "HG19"));
  await page.getByRole("combobox", { name: "against" }).selectOption("universe:OPEN");
  await page.getByRole("combobox", { name: "for", exact: true }).selectOption("less");
  await eventually(ranked(page, SAMPLE, STRENGTH, OVERLAPS), printed("--universe", "OPEN", "--tail", "less"));
  assert.match(page.url(), /against=universe:OPEN&tail=less/);
});

consoleTest("names the line of a bad file, and can be cancelled", async ({ page, server, open, shoot }) => {
  loadPeaks(server);
  await open("search");
  await drop(page, "bad.bed", "chr1\t1\t9\nchr1\t20\t10\n");
  await page.getByRole("alert").getByText(/^bad\.bed:2: /).waitFor();
  await shoot("search-failing");
  await page.getByRole("button", { name: "How to read the file" }).click();
  await page.getByLabel("Skip bad rows").fill("1");
  await page.getByRole("button", { name: "Apply" }).click();
  await eventually(ranked(page, SAMPLE, OVERLAPS), [["same", "1"], ["far", "0"], ["near", "0"]]);
  await page.getByRole("status").getByText(/bad\.bed:2: /).waitFor();
  await drop(page, "worse.bed", "chr1\t1\t9\nchr1\t20\t10\nchr1\t30\t10\n");
  await page.getByRole("alert").getByText("that “Skip bad rows” allows").waitFor();
  await drop(page, "elsewhere.bed", bed(0, 5, "scaffold9"));
  await page.getByText("No sample of PEAKS overlaps it").waitFor();

  await page.route("**/api/search", () => {});
  await drop(page, "mine.bed", bed(0, 5));
  await page.getByRole("progressbar").waitFor();
  await shoot("search-busy");
  await page.getByRole("button", { name: "Cancel" }).click();
  await page.getByText("Drop a peak file").waitFor();
});
