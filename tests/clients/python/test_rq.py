"""RQ, with its ordinary forking worker."""
import operator
import os
import unittest
from datetime import timedelta

from redis import Redis
from rq import Queue, Retry, Worker
from rq.scheduler import RQScheduler


class Jobs(unittest.TestCase):
    def setUp(self):
        self.redis = Redis("127.0.0.1", int(os.environ["PORT"]))
        self.addCleanup(self.redis.close)
        self.redis.flushall()
        self.high, self.low = (Queue(name, connection=self.redis) for name in ("high", "low"))

    def work(self):
        Worker([self.high, self.low], connection=self.redis).work(burst=True, logging_level="CRITICAL")

    def test_results_and_priorities(self):
        low, high = self.low.enqueue(operator.add, 1, 2), self.high.enqueue(operator.mul, "ab", 2)
        self.work()
        self.assertEqual((low.return_value(), high.return_value()), (3, "abab"))
        low.refresh()
        high.refresh()
        self.assertLess(high.started_at, low.started_at)
        self.assertEqual(self.low.finished_job_registry.get_job_ids(), [low.id])

    def test_retries_then_failure(self):
        job = self.low.enqueue(operator.truediv, 1, 0, retry=Retry(max=2))
        self.work()
        job.refresh()
        self.assertEqual((job.get_status(), job.retries_left), ("failed", 0))
        self.assertIn("ZeroDivisionError", job.latest_result().exc_string)
        self.low.failed_job_registry.requeue(job)
        self.assertEqual(self.low.job_ids, [job.id])

    def test_dependencies(self):
        first = self.low.enqueue(operator.neg, 1)
        second = self.high.enqueue(operator.neg, 2, depends_on=first)
        self.assertEqual(second.get_status(), "deferred")
        self.work()
        self.assertEqual(second.return_value(), -2)

    def test_scheduling(self):
        due = self.low.enqueue_in(timedelta(seconds=-1), operator.neg, 1)
        later = self.low.enqueue_in(timedelta(hours=1), operator.neg, 2)
        scheduler = RQScheduler([self.low], connection=self.redis)
        scheduler.acquire_locks()
        scheduler.enqueue_scheduled_jobs()
        self.work()
        self.assertEqual((due.get_status(), later.get_status()), ("finished", "scheduled"))
