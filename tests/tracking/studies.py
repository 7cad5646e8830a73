"""A user's study, written into the working folder."""

import textwrap
from pathlib import Path

import mcexp

SMALL = ("trials=2", "episodes=20", "checkpoints=2")

PAYING = """
import gymnasium as gym


class Pay(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def __init__(self, **settings):
        self.settings = settings

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.resets = getattr(self, "resets", 0) + 1
        return 0, {{}}

    def step(self, action):
        return 0, {reward}, True, False, {{}}
"""
STEPPED = ("env=gymnasium", "env.id=my_env:Pay-v0", "env.rollouts=2")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text), encoding="utf-8")


def write_stepped(reward):
    """A package that registers its environment by name, so that no import statement leads to it."""
    register = "import gymnasium\ngymnasium.register('Pay-v0', entry_point='my_env.pay:Pay')\n"
    write({"my_env/__init__.py": register, "my_env/pay.py": PAYING.format(reward=reward)})


def write_world(reward, top="", settings=""):
    """A task of one step, which pays the expression `reward`."""
    body = f"    return mcexp.finite_task([('s', 'a', 1, None, {reward})], start='s')\n"
    write({"world.py": f"import mcexp\nimport numpy as np\n{top}\ndef world({settings}):\n{body}"})
    write({"conf/env/mine.yaml": "_target_: world.world\n"})


def run(*words):
    given = {word.partition("=")[0] for word in words}
    return mcexp.run(*(word for word in SMALL if word.partition("=")[0] not in given), *words)
