import pytest

from stentor.papers.shout2017.experiment import splits


@pytest.mark.parametrize(("count", "turns", "half"), [(24, 12, 12), (9, 9, 4), (2, 2, 1)])
def test_rotations_never_test_what_they_enrol(count, turns, half):
    found = splits(count)
    assert len(set(found)) == turns
    assert all(len({*s.enrolled, *s.tested}) == 2 * half == 2 * len(s.tested) for s in found)
