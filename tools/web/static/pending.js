// For a page whose state follows some time after its form: a connection, a message or a backup.

import { refresh } from "./console.js";

for (const seconds of [1, 2, 4, 8, 15, 30, 60, 120, 300]) {
  setTimeout(() => refresh().catch(() => {}), seconds * 1000);
}
