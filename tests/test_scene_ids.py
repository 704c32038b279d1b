import pickle

from hypothesis import given
from hypothesis import strategies as st

from lfsgg_core.scene_ids import ABSENT, SceneIds


@given(st.lists(st.text("ab\0é\udc80", max_size=3), max_size=60))
def test_ids_behave_as_a_list_and_a_dict_do(names):
    ids, positions = SceneIds(), {}
    for name in names:
        assert ids.find(name) == positions.get(name, ABSENT)
        if name not in positions:
            positions[name] = len(ids)
            ids.append(name)
    expected = list(positions)
    assert ids == expected != SceneIds([*expected, "c"])
    assert ids[::-2] == expected[::-2]
    assert [ids[-1 - back] for back in range(len(ids))] == expected[::-1]
    assert list(map(pickle.loads(pickle.dumps(ids)).find, expected)) == list(range(len(ids)))
