import assert from "node:assert/strict";
import { consoleTest, eventually, rowsOf } from "./harness.js";

const VIEW = "create continuous view counts as sort(grouped_aggregate(events, count(*) as n, kind), kind)";

consoleTest("leads from an empty database to a view that is watched", async ({ page, open, shoot }) => {
  await open("live");
  await page.getByText("nothing to watch yet").waitFor();
  await shoot("live-empty");
  await page.getByRole("link", { name: "Open in Query" }).click();
  await page.getByRole("button", { name: "Run" }).click();
  await page.getByText("Done in").waitFor();
  await page.getByRole("link", { name: "Live" }).click();
  await eventually(async () => (await rowsOf(page.getByRole("table"))).sort(), [["a", "2"], ["b", "1"]]);
});

consoleTest("keeps a dashboard current through changes, a crash and a dropped view", async ({ page, server, open, shoot }) => {
  server.run(`create stream events <kind:string>; ${VIEW}`);
  await open("live?view=counts");
  await page.getByText("No rows yet").waitFor();
  await page.getByRole("button", { name: "Pin to a dashboard" }).click();
  await page.getByRole("dialog").getByLabel("Dashboard").fill("Mine");
  await page.getByRole("button", { name: "Pin", exact: true }).click();
  await page.getByRole("button", { name: "Pin a view" }).click();
  await page.getByLabel("Show as").selectOption("bar");
  await shoot("live-pinning");
  await page.getByRole("button", { name: "Pin", exact: true }).click();
  await page.getByText("Nothing to draw").waitFor();

  const rows = () => rowsOf(page.getByRole("table"));
  server.run("insert into events values ('a'), ('b'), ('a')");
  await eventually(rows, [["a", "2"], ["b", "1"]]);
  await page.getByRole("img", { name: "Chart of" }).waitFor();

  await server.stop("SIGKILL");
  await page.getByText("Trying again").waitFor();
  await shoot("live-failing");
  await server.start();
  server.run("insert into events values ('c')");
  await eventually(rows, [["a", "2"], ["b", "1"], ["c", "1"]]);

  server.run("drop continuous view counts");
  await eventually(() => page.getByRole("alert").count(), 2);
  await shoot("live-dropped");
  server.run(`${VIEW}; insert into events values ('z')`);
  await eventually(rows, [["z", "1"]]);

  await page.getByRole("button", { name: "Unpin" }).first().click();
  await page.getByRole("table").waitFor({ state: "detached" });
  await page.reload();
  await page.getByRole("img", { name: "Chart of" }).waitFor();
  assert.equal(await page.locator(".tile").count(), 1);
  await page.getByRole("link", { name: "Server" }).click();
  await eventually(() => server.run("list('queries')").includes("subscribe"), false);
});

consoleTest("names a view's samples, also after a load has given their sids to others", async ({ page, server, open }) => {
  server.load("DS", { "liver.bed": "chr1\t1\t2\n", "lung.bed": "chr1\t1\t2\nchr1\t3\t4\n" });
  server.run("create continuous view sizes as aggregate(DS_RD, count(*), sid); create continuous view grouped as grouped_aggregate(DS_RD, count(*), sid)");
  const rows = async () => (await rowsOf(page.getByRole("table"))).sort();
  for (const view of ["grouped", "sizes"]) {
    await open(`live?view=${view}`);
    await page.getByRole("table", { name: view }).waitFor();
    await eventually(rows, [["liver", "1", "1"], ["lung", "2", "2"]]);
  }
  server.load("DS", { "heart.bed": "chr1\t1\t2\nchr1\t3\t4\nchr1\t5\t6\n" }, "--replace");
  await eventually(rows, [["heart", "1", "3"]]);
});

consoleTest("shows a column of the user's that is named like a row's number", async ({ page, server, open }) => {
  server.run("store(build(<load:int64>[instance_id=7:7], 90), machines); create continuous view busy as filter(machines, load > 50)");
  await open("live?view=busy");
  await eventually(() => rowsOf(page.getByRole("table")), [["7", "90"]]);
});

consoleTest("does not undo what was pinned elsewhere while a dashboard was open", async ({ page, server, open }) => {
  server.run(`create stream events <kind:string>; ${VIEW}`);
  const pin = (tiles) => page.request.put(`${server.url}/api/saved/dashboard`, {
    headers: { Authorization: `Bearer ${server.token}` }, data: { name: "Ours", body: { tiles: Array(tiles).fill({ view: "counts", show: "table" }) } },
  });
  await pin(1);
  await open("live");
  await page.locator(".tile").waitFor();
  await pin(3);
  await page.getByRole("button", { name: "Unpin" }).click();
  await page.getByText("had been changed elsewhere").waitFor();
  await eventually(() => page.locator(".tile").count(), 3);
});
