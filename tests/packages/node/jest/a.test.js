require("../scenarios.cjs").collide(globalThis, "a", "b");
