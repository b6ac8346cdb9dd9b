// The Server screen: what is running, and what the server uses.

import { addressOf } from "../lib/address.js";
import { highlight } from "../lib/afl.js";
import { execute, records } from "../lib/api.js";
import { pause } from "../lib/async.js";
import { fill, h } from "../lib/dom.js";
import { bytes, count, seconds } from "../lib/format.js";
import { grid } from "../lib/grid.js";
import { session } from "../lib/session.js";
import { button, emptyState, errorBox, figure, spinner, toast, toastError } from "../lib/widgets.js";

const STATUS = "SHOW STATUS";
const QUERIES = "list('queries')";
const REFRESH_MILLISECONDS = 1000;

/** @type {import("../lib/screen.js").Screen} */
export const serverScreen = {
  name: "server",
  title: "Server",
  icon: "M4 4h16v7H4zM4 13h16v7H4zM8 7.5h.01M8 16.5h.01",
  async open(page) {
    const trouble = h("div", { className: "stack", hidden: true });
    const figures = h("div", { className: "figures" });
    const running = runningQueries();
    const scope = session.role === "admin" ? "" : "Only an admin sees other users' statements.";
    page.root.append(h("div", { className: "stack padded grow" }, h("h1", {}, "Server"), trouble, figures,
      h("div", { className: "row" }, h("h2", {}, "Running now"), h("span", { className: "muted" }, scope)), running.element));
    page.showAFL([STATUS, QUERIES]);
    while (!page.signal.aborted) {
      try {
        // In turn, so that the list does not catch the screen's other statement.
        const [status] = await records(STATUS, page.signal);
        running.show((await records(QUERIES, page.signal)).filter((query) => query.query_string !== QUERIES));
        fill(figures, ...figuresOf(status));
        trouble.hidden = true;
      } catch (error) {
        if (trouble.hidden) fill(trouble, errorBox(error));
        trouble.hidden = false;
      }
      figures.style.opacity = running.element.style.opacity = trouble.hidden ? "" : "0.45";
      await pause(REFRESH_MILLISECONDS, page.signal);
    }
  },
};

/** @param {Record<string, any>} status */
function figuresOf(status) {
  /**
   * @param {string} label
   * @param {number} used
   * @param {number} max
   * @param {string} caption
   */
  const gauge = (label, used, max, caption) => [h("progress", { ariaLabel: label, max, value: used }), h("span", { className: "muted" }, caption)];
  const { memory_bytes: memory, disk_bytes: disk, disk_free_bytes: free, connections, max_connections: most } = status;
  const limit = Number(status.memory_limit_bytes);
  return [
    figure("Memory", bytes(memory), ...gauge("Memory in use", memory, limit, `of ${bytes(limit)}`)),
    figure("Disk", bytes(disk), ...gauge("Disk in use", disk, disk + free, `${bytes(free)} free`)),
    figure("Connections", count(connections), ...gauge("Connections in use", connections, most, `of ${count(most)}`)),
    figure("Up for", seconds(Math.max(status.uptime_seconds, 1)).replace(".0", ""), h("span", { className: "muted" }, `arrayd ${status.version}`)),
  ];
}

function runningQueries() {
  const table = grid({
    label: "Running statements",
    rows: [],
    columns: [
      { name: "", width: 90, render: (_, [id]) => cancelButton(id) },
      { name: "User", width: 110 },
      { name: "Time", numeric: true, width: 110, render: seconds },
      { name: "Cells read", numeric: true, width: 130, render: count },
      { name: "Processed", numeric: true, width: 140, render: count },
      { name: "Memory", numeric: true, width: 100, render: bytes },
      { name: "Statement", width: 480, render: statementLink },
    ],
  });
  const idle = emptyState("Nothing is running", "Statements from every client show here while they run, and can be cancelled.");
  const element = h("div", { className: "card fill" }, spinner("Asking the server"));
  return {
    element,
    /** @param {Record<string, any>[]} queries */
    show(queries) {
      const focused = table.contains(document.activeElement) ? document.activeElement?.id : "";
      table.setRows(queries.map((q) => [q.query_id, q.user, q.seconds, q.cells_read, q.cells_processed, q.memory, q.query_string]));
      const content = queries.length > 0 ? table : idle;
      if (!content.isConnected) fill(element, content);
      if (focused) document.getElementById(focused)?.focus();
    },
  };
}

/** @param {string} text */
function statementLink(text) {
  // With run=no, since what is slow or stuck should not start again at a click.
  const href = addressOf("query", { q: text, run: "no" });
  const link = h("a", { className: "mono", href, title: text.slice(0, 2000) }, ...highlight(text.slice(0, 300).replace(/\s+/g, " ")));
  link.style.color = "inherit";
  return link;
}

/** @param {number} id */
function cancelButton(id) {
  const cancel = () => execute(`cancel(${id})`).then(() => toast("The statement was cancelled."), toastError);
  return Object.assign(button("Cancel", cancel, { danger: true }), { id: `cancel-${id}` });
}
