"""What Prometheus scrapes."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

SECONDS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300)

REQUESTS = Counter("edgecut_requests", "Requests answered", ["route", "status"])
REQUEST_SECONDS = Histogram(
    "edgecut_request_seconds", "Time to answer a request", ["route"], buckets=SECONDS
)
COMPUTE_SECONDS = Histogram(
    "edgecut_compute_seconds", "Time to solve an image", ["method"], buckets=SECONDS
)
WAIT_SECONDS = Histogram(
    "edgecut_queue_wait_seconds", "Time that a job spent queued", ["method"], buckets=SECONDS
)
QUEUE_DEPTH = Gauge("edgecut_queue_depth", "Jobs that wait for a worker, on all machines")
JOBS_RUNNING = Gauge("edgecut_jobs_running", "Jobs being computed, on all machines")
