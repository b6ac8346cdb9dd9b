// The console is one page. The shell draws the top bar and opens the screen that the address names.
// Each screen has a folder, and lib has what they share.

import { dataScreen } from "./data/screen.js";
import { genomeScreen } from "./genome/screen.js";
import { liveScreen } from "./live/screen.js";
import { queryScreen } from "./query/screen.js";
import { searchScreen } from "./search/screen.js";
import { serverScreen } from "./server/screen.js";
import { startRouter } from "./shell/router.js";

startRouter([
  dataScreen,
  genomeScreen,
  queryScreen,
  searchScreen,
  liveScreen,
  serverScreen,
]);
