"""Taxi: fetch a passenger from one stand and drive them to another. The table is Gymnasium's."""

from mcexp.bounds import Discount, EpisodeCap
from mcexp.envs.gym_table import table_task, taxi_labels
from mcexp.mdp.task import Task


def taxi(rainy: bool = False, gamma: Discount = 0.99, max_steps: EpisodeCap = 200) -> Task:
    from gymnasium.envs.toy_text.taxi import TaxiEnv

    env = TaxiEnv(is_rainy=rainy)
    return table_task(env, taxi_labels(env), gamma, max_steps)
