// The start of a report. The review app has its own, and shares every other script.

import { embedded } from "./dom.js";
import { routeRun, start, useOverview } from "./routing.js";

useOverview(embedded("overview"));
start(routeRun);
