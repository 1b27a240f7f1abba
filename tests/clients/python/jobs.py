"""Adds JOBS jobs one by one and has an RQ worker run them, on the server at PORT. tests/race/queues times it.

The argument is the worker's class: Worker forks for each job, and SimpleWorker does not.
"""
import operator
import os
import sys

import rq
from redis import Redis

redis = Redis("127.0.0.1", int(os.environ["PORT"]))
jobs = int(os.environ["JOBS"])

queue = rq.Queue("email", connection=redis)
for n in range(jobs):
    queue.enqueue(operator.add, "welcome ", f"user{n}@example.com", result_ttl=3600)
getattr(rq, sys.argv[1])([queue], connection=redis).work(burst=True, logging_level="WARNING")
assert queue.finished_job_registry.count == jobs
