import assert from "node:assert/strict";
import { consoleTest, eventually } from "./harness.js";

consoleTest("asks for the token, and takes it out of the address", async ({ page, server, open, shoot }) => {
  await page.goto(`${server.url}/#/server?token=wrong`);
  await page.getByText("This console is private").waitFor();
  await shoot("shell-token");
  await open("server");
  await page.getByText("Nothing is running").waitFor();
  assert.equal(page.url(), `${server.url}/#/server`);
});

consoleTest("signs in to an account, keeps to its role, and signs out", async ({ page, server, shoot }) => {
  server.addAccount("root", "admin");
  server.addAccount("reader", "read");
  server.run("store(build(<v:int64>[i=0:3], i), A)");
  await page.goto(`${server.url}/#/query?q=remove(A)&token=${server.token}`);
  await page.getByLabel("User").fill("reader");
  await page.getByLabel("Password").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByText("the password is wrong").waitFor();
  await shoot("shell-sign-in");
  await page.getByLabel("Password").fill("reader's password");
  await page.keyboard.press("Enter");
  await page.getByText("did not run it").waitFor();
  await page.getByRole("button", { name: "Run" }).click();
  assert.match(await page.getByRole("alert").innerText(), /read/);
  assert.equal(await page.getByRole("button", { name: "Save" }).count(), 0);

  await server.stop();
  await server.start();
  await page.reload();
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Password").waitFor();
});

consoleTest("is driven by keys, remembers the theme, and fits a small laptop", async ({ page, open, shoot }) => {
  await page.setViewportSize({ width: 1024, height: 640 });
  await open("server");
  await page.getByText("Nothing is running").waitFor();
  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keys" }).waitFor();
  await shoot("shell-keys");
  await page.keyboard.press("Escape");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.keyboard.press("t");
  const dark = await background();
  assert.notEqual(dark, light);
  await page.reload();
  await page.getByText("Nothing is running").waitFor();
  assert.equal(await background(), dark);
  await page.keyboard.press("1");
  await eventually(() => page.title(), "Data · arrayd");
  await page.goBack();
  await eventually(() => page.title(), "Server · arrayd");
  for (const link of await page.getByRole("navigation", { name: "Screens" }).getByRole("link").all()) {
    await link.click();
    await eventually(() => page.title(), `${await link.innerText()} · arrayd`);
    await page.locator(".spinner").first().waitFor({ state: "detached" });
    assert.ok(await page.evaluate(() => [document.documentElement, document.querySelector("main")].every((box) => box.scrollWidth <= innerWidth)));
  }
});
