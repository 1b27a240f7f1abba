"""Like many applications, it reads its address once, as it is imported."""

import os

import redis

client = redis.Redis.from_url(os.environ["REDIS_URL"], decode_responses=True)
