from device.models.networks import SHIPPED


def test_the_locator_weighs_at_most_five_megabytes():
    sizes = [path.stat().st_size for path in SHIPPED.iterdir()]
    assert len(sizes) == 5
    assert sum(sizes) <= 5_000_000
