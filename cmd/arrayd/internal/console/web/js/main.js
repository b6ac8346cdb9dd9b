// The console is one page. The shell draws the top bar and opens the screen that the address names.
// Each screen has a folder, and lib has what they share.

import { serverScreen } from "./server/screen.js";
import { startRouter } from "./shell/router.js";

startRouter([
  serverScreen,
]);
