import { collide } from "../scenarios.cjs";

collide(globalThis, "b", "a");
