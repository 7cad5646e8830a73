"""What a return can be, by the least and the greatest rewards alone."""

from collections.abc import Sequence

from mcexp.mdp.model import Model


def return_limits(models: Sequence[Model], gamma: float, max_steps: int) -> dict[str, tuple[float, float]]:
    """Of an expected return and, unless rewards are Gaussian, of any one. The models may take turns."""

    def extremes(is_last: bool) -> list[float]:
        rewards = [model.reward[(model.successor == model.end) == is_last] for model in models]
        return [float(end) for some in rewards if len(some) for end in (some.min(), some.max())]

    def repeated(reward: float, steps: int) -> float:
        return reward * (steps if gamma == 1 else (1 - gamma**steps) / (1 - gamma))

    going_on, last = extremes(False), extremes(True)
    capped = [repeated(reward, max_steps) for reward in going_on]
    late = [repeated(reward, max_steps - 1) + gamma ** (max_steps - 1) * end for reward in going_on for end in last]
    limits = min(*capped, *late, *last), max(*capped, *late, *last)
    is_noisy = any(model.reward_noise.any() for model in models)
    return {"expected_return": limits} | ({} if is_noisy else {"return": limits})
