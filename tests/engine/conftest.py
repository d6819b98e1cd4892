import pytest

from defrule.network import nodes, routines, runtime, scans, suspension, sweep


@pytest.fixture(params=[False, True], ids=["as-shipped", "hasty"])
def haste(request, monkeypatch):
    """With haste, the engine takes at once the short cuts that only long runs otherwise would."""
    if request.param:
        monkeypatch.setattr(routines, "CALLS_TO_GET_HOT", 1)
        monkeypatch.setattr(runtime, "MOST_AT_ONCE", 3)
        monkeypatch.setattr(sweep, "MIN_GROWTH", -1)
        monkeypatch.setattr(sweep, "GROWTH_PER_ITEM", -1)
        monkeypatch.setattr(sweep, "MIN_INTERVAL", 1)
        monkeypatch.setattr(sweep, "SHORT", 0)
        monkeypatch.setattr(sweep, "LONG", 0)
        monkeypatch.setattr(scans, "TOLERATED", 0)
        monkeypatch.setattr(suspension, "LARGE", 0)
        monkeypatch.setattr(nodes, "TRIALS", 1)
    return request.param
