"""Cliff walking (Sutton and Barto, example 6.6). The table is Gymnasium's."""

from mcexp.bounds import Discount, EpisodeCap
from mcexp.envs.gym_table import cliff_labels, table_task
from mcexp.mdp.task import Task


def cliff(slippery: bool = False, gamma: Discount = 1.0, max_steps: EpisodeCap = 200) -> Task:
    from gymnasium.envs.toy_text.cliffwalking import CliffWalkingEnv

    env = CliffWalkingEnv(is_slippery=slippery)
    return table_task(env, cliff_labels(env), gamma, max_steps)
