import { afterAll, test } from "vitest";

import { collide } from "../scenarios.cjs";

collide({ afterAll, test }, "b", "a");
