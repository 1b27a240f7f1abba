import { after, test } from "node:test";

import { collide } from "../scenarios.cjs";

collide({ afterAll: after, test }, "b", "a");
