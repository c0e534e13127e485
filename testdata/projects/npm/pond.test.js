const assert = require("node:assert");
const test = require("node:test");
const { legs } = require("./pond");

test("legs", () => assert.equal(legs(3), 6));
