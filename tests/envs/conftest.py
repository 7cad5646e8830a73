from itertools import count

import gymnasium as gym
import pytest


@pytest.fixture
def registered():
    names, numbers = [], count()

    def register(entry_point, **options):
        names.append(f"Own{next(numbers)}-v0")
        gym.register(names[-1], entry_point, **options)
        return names[-1]

    yield register
    for name in names:
        del gym.registry[name]
