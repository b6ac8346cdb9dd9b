// Times the genome browser's pans and zooms, for the suite "browser" in tests/bench, and prints them as JSON.
//
//     node time-moves.js ADDRESS RUNS
//
// The address is the one that arrayd serve printed, and its database has a dataset DS. Each run starts from another place.

import { launchBrowser } from "./harness.js";

const [address, runs] = [new URL(process.argv[2]), Number(process.argv[3])];
const token = /token=(\w+)/.exec(address.hash)[1];

const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
const locusBox = page.getByRole("combobox", { name: "Locus or gene" });

/** Runs in the page. It presses a button, and returns the time until all tracks have their new pixels and a frame has shown them. */
async function pressAndTime(button) {
  const tracks = document.querySelector(".genome-scroller");
  performance.clearResourceTimings();
  const start = performance.now();
  button.click();
  if (tracks.ariaBusy !== "true") throw new Error("the move asked for nothing");
  await new Promise((resolve) => {
    const observer = new MutationObserver(() => tracks.ariaBusy === "false" && resolve(observer.disconnect()));
    observer.observe(tracks, { attributeFilter: ["aria-busy"] });
  });
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))); // A timer that is set in a frame runs once it is painted.
  const milliseconds = performance.now() - start;
  const failure = tracks.querySelector("[role=alert]");
  if (failure) throw new Error(failure.textContent);
  return { milliseconds, bytes: performance.getEntriesByType("resource").reduce((sum, reply) => sum + reply.encodedBodySize, 0) };
}

async function goTo(text) {
  await locusBox.fill(text);
  await page.keyboard.press("Enter");
  await page.locator(".genome-scroller:focus[aria-busy=false]").waitFor();
}

let box;
page.on("request", (request) => {
  const asked = request.url().endsWith("/pixels") && request.postDataJSON();
  if (asked) box = `${asked.chr}:${asked.left + 1}-${asked.right}`;
});

/** Times a button that is pressed at a view of so many bases. */
async function measure(name, button, spanBefore, span, length) {
  const move = { name, span, milliseconds: [] };
  for (let run = 1; run <= runs; run++) {
    const left = Math.floor(((length - 1.25 * spanBefore) * run) / (runs + 1));
    await goTo(`chr1:${left + 1}-${left + spanBefore}`);
    const { milliseconds, bytes } = await page.getByRole("button", { name: button }).evaluate(pressAndTime);
    move.milliseconds.push(milliseconds);
    move.bytes = bytes;
  }
  const label = await page.getByRole("img", { name: "Depth of DS" }).getAttribute("aria-label");
  return { ...move, box, depth: Number(/[\d,]+$/.exec(label)[0].replaceAll(",", "")) };
}

try {
  await page.goto(`${address.origin}/#/genome?dataset=DS&locus=chr1&token=${token}`);
  await page.locator(".genome-scroller[aria-busy=false]").waitFor();
  const length = Number((await locusBox.inputValue()).split("-")[1].replaceAll(",", ""));
  const moves = [];
  for (const [scale, span] of [["10 kb", 1e4], ["100 kb", 1e5], ["1 Mb", 1e6], ["10 Mb", 1e7], ["100 Mb", 1e8]].filter(([, span]) => 2 * span < length)) {
    moves.push(await measure(`pan at ${scale}`, "Pan right", span, span, length), await measure(`zoom out to ${scale}`, "Zoom out", span / 2, span, length));
  }
  moves.push(await measure("zoom out to all of chr1", "Zoom out", Math.ceil(length / 2), length, length));
  console.log(JSON.stringify(moves));
} finally {
  await browser.close();
}
