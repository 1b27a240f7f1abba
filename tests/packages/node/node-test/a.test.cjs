const { after, test } = require("node:test");

require("../scenarios.cjs").collide({ afterAll: after, test }, "a", "b");
