// The timeline's page.

import { drawBars, drawSpans, explain } from "./lanes.js";
import type { ToPage } from "./messages.js";
import { extension, notify } from "./page.js";
import { press, setEnd, showPosition } from "./slider.js";

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  switch (data.kind) {
    case "outline":
      setEnd(data.endTime);
      drawSpans(data.spans);
      drawBars([]);
      notify("");
      break;
    case "bars":
      drawBars(data.bars);
      break;
    case "position":
      showPosition(data);
      break;
    case "peeked":
      explain(data.mark, data.text);
      break;
    case "key":
      press(data.key);
      break;
    case "notice":
      notify(data.text);
  }
});
extension.postMessage({ kind: "ready" });
