process.send(process.env.REDIS_URL, () => process.disconnect());
