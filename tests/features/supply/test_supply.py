"""The count of items on offer."""


def test_a_supply_begins_without_all_items_going_at_once(finished, small_world):
    changes = [{"step": 2, "catalogue.lifetime": 10}, {"step": 4, "catalogue.arrivals": 9}]
    model = finished(small_world, changes=changes)
    assert model.datacollector.model_vars["live_items"] == [90, 90, 90, 81, 72, 72, 72]
