// Runs every scenario against every client.

import { test } from "node:test";

import { Daemon, PATIENT } from "../js/support/daemon.js";
import { RUNNERS, startRunner } from "./driver.js";
import { SCENARIOS } from "./scenarios.js";

for (const [language, command] of Object.entries(RUNNERS)) {
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    test(`${language}: ${name}`, PATIENT, async (t) => {
      const daemon = await Daemon.for(t, "--grace-ms", "60000");
      const start = (env) => startRunner(daemon, command, env);
      await scenario(start(), daemon, start);
    });
  }
}
