// Like many applications, it reads its address once, as it is imported.
const Redis = require("ioredis");

const url = process.env.REDIS_URL;
if (!url) throw new Error("REDIS_URL is not set");

exports.connect = () => new Redis(url);
