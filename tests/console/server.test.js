import assert from "node:assert/strict";
import { consoleTest, ENDLESS } from "./harness.js";

consoleTest("shows what the server uses, and cancels another client's statement", async ({ page, server, open, shoot }) => {
  await open("server");
  await page.getByText("Nothing is running").waitFor();
  assert.match(await page.getByRole("group", { name: "Memory" }).innerText(), /\d+ MiB\s+of 1.0 GiB/);
  assert.match(await page.getByRole("group", { name: "Disk" }).innerText(), /iB free/);
  await shoot("server-empty");

  const reply = fetch(`${server.url}/api/query`, {
    method: "POST",
    headers: { Authorization: `Bearer ${server.token}` },
    body: JSON.stringify({ query: ENDLESS }),
  });
  const row = page.getByRole("row").filter({ hasText: ENDLESS });
  await row.waitFor();
  await shoot("server-busy");
  await row.getByRole("button", { name: "Cancel" }).click();
  assert.equal((await (await reply).json()).error.code, "57014");
  await page.getByText("Nothing is running").waitFor();
});

consoleTest("says that the server is gone, and notices its return", async ({ page, server, open, shoot }) => {
  await open("server");
  await page.getByText("Nothing is running").waitFor();
  await server.stop();
  await page.getByRole("alert").waitFor();
  await shoot("server-failing");
  await server.start();
  await page.getByRole("alert").waitFor({ state: "hidden" });
});
