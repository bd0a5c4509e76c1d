"""The workers' connection to Redis. The fault drill breaks it for real."""

import shutil

import pytest
import redis

from leaderboard.celery import make_app
from tests.support.needs import need
from tests.support.servers import Redis, wait_for

pytestmark = pytest.mark.slow


def test_workers_hold_no_subscription_for_celery_to_crash_on_when_redis_goes_away(server_site):
    wait_for(lambda: server_site.request("GET", "/readyz").ok, "both workers")
    with redis.Redis.from_url(server_site.env["LADDERBOARD_BROKER_URL"]) as broker:
        assert broker.exists("_kombu.binding.scoring")
        assert (broker.pubsub_numpat(), broker.pubsub_channels()) == (0, [])


def test_a_message_acknowledged_while_redis_is_down_frees_its_workers_place(settings):
    need(shutil.which("redis-server"), "redis-server")
    with Redis() as server:
        settings.CELERY_BROKER_URL = server.url
        connection = make_app(set_as_current=False).connection_for_read()
        queue = connection.SimpleQueue("scoring")
        queue.channel.basic_qos(prefetch_count=1)
        queue.put("wake")
        message = queue.get(timeout=30)
        assert not queue.channel.qos.can_consume()
        server.stop()
        message.ack()
        assert queue.channel.qos.can_consume()
