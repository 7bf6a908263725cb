"""Imported only by the process that children fork from, so that they start warm."""

from app.startup import quick_imports

with quick_imports():
    import app.jobs.child  # noqa: F401
    from app.warmup import warm_up

    warm_up()
