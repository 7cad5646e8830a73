"""Fitted Q: the exact values of the target in the model that the episodes' counts make."""

from functools import cached_property

import numpy as np

from mcexp.arrays import Flags, Floats, Indices, sums_by
from mcexp.engine.compile.on_demand import on_demand
from mcexp.engine.compile.primitives import scale_bits
from mcexp.offline import groups
from mcexp.offline.episodes import Entries, Episodes, Errors, Estimates, Estimator, Steps, means

FREE = -1
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
ROUNDING = 1e-9  # of a sum of probabilities


def fitted_q(log: Episodes) -> Estimator:
    """Q(s, a) = the mean of R + gamma sum_a' pi(a' | S') Q(S', a'), at its fixed point (Le, Voloshin and Yue, 2019)."""
    return Fit(log, np.ones(len(log), bool))


class Fit:
    """A pair that the `used` episodes never tried is worth 0. A value that has no finite sum is NaN."""

    def __init__(self, log: Episodes, used: Flags) -> None:
        self._log, self.policy, n_pairs = log, log.policy, len(log.policy.state)
        room = 2 * min(int(log.lengths[used].sum()), n_pairs * (log.end + 1)) + 1
        slots, self.count, rewards = np.full((room, 2), FREE), np.zeros(n_pairs, np.int64), np.zeros(n_pairs)
        _tally(log.steps, log.last_state, used, log.end + 1, slots, self.count, rewards)
        slots = slots[slots[:, 0] != FREE]
        keys, times = slots[slots[:, 0].argsort()].T
        self._pair, self._following = np.divmod(keys, log.end + 1)
        self._chance = times / self.count[self._pair]  # P(following | pair)

        reward = rewards / np.maximum(self.count, 1)
        untried = 1 - self._over_actions(self.count > 0)
        self._untried = untried * (untried > ROUNDING)
        self.v = self._solve(self._over_actions(reward))
        ahead = np.bincount(self._pair, self._chance * np.append(self.v, 0.0)[self._following], n_pairs)
        self.q = reward + log.gamma * ahead

    @property
    def untried_share(self) -> float:
        """The discounted chance that the target, from the logged starts, comes to a pair that was never tried."""
        return float(self._solve(self._untried)[self._log.steps.state[self._log.steps.offsets[:-1]]].mean())

    def __call__(self, entries: Entries) -> Estimates:
        log = self._log
        if entries.is_start:
            visits = log.visits(entries)
            starts = log.steps.state[visits.step]
            found = means(entries, visits, self.v[starts])

            def errors() -> Errors:
                own = groups.by_group(found.errors(), self._groups[0], (1, self._groups[1]))
                return groups.of_groups(own + np.bincount(starts, minlength=log.end) @ self._errors[0] / len(log))

            return found._replace(errors=errors)
        value, count = self.q, self.count
        if not entries.are_pairs:
            value, count = self.v, np.bincount(self.policy.state, count, log.end).astype(np.int64)
        value = np.where(count > 0, value, np.nan)
        return Estimates(value, count, lambda: groups.of_groups(self._errors[entries.are_pairs]))

    def _over_actions(self, by_pair: Floats | Flags) -> Floats:
        return sums_by(self.policy.state, self.policy.chance * by_pair, self._log.end)

    @cached_property
    def _chain(self) -> tuple[Indices, Indices, Floats, Floats, Flags]:
        """The target's discounted moves, what leaks away from each state, and the states from which nothing does."""
        from mcexp.mdp.graph import leads_to

        gamma, end = self._log.gamma, self._log.end
        row, column = self.policy.state[self._pair], self._following
        weight = gamma * self.policy.chance[self._pair] * self._chance
        leak = 1 - gamma + gamma * self._untried + sums_by(row, weight * (column == end), end)
        moves = (weight > 0) & (column != end)
        trapped = ~leads_to(row[moves], column[moves], leak > 0) if gamma == 1 else np.zeros(end, bool)
        moves &= ~trapped[row] & (row != column)
        return row[moves], column[moves], weight[moves], np.where(trapped, 1.0, leak), trapped

    def _solve(self, gain: Floats) -> Floats:
        from mcexp.mdp.graph import leads_to
        from mcexp.mdp.linear import solve_chain

        row, column, weight, leak, trapped = self._chain
        v = solve_chain(row, column, weight, leak, gain * ~trapped)
        if gain[trapped].any():
            taken = (self.policy.chance[self._pair] > 0) & (self._following != self._log.end)
            v[leads_to(self.policy.state[self._pair[taken]], self._following[taken], trapped & (gain != 0))] = np.nan
        return v

    @cached_property
    def _groups(self) -> tuple[Indices, int]:
        return groups.dealt(len(self._log), len(self._pair) + len(self.count))

    @cached_property
    def _errors(self) -> tuple[Floats, Floats]:
        """[state, group] and [pair, group]: each step's surprise, carried back through the model."""
        from scipy import sparse

        log, (group, n_groups), n_pairs = self._log, self._groups, len(self.count)
        own, v = np.zeros((n_pairs, n_groups)), np.append(np.nan_to_num(self.v), 0.0)
        _add_surprises(log.steps, log.last_state, group, np.nan_to_num(self.q), v, log.gamma, own)
        own /= np.maximum(self.count, 1)[:, None]
        row, column, weight, leak, _ = self._chain
        system = sparse.diags_array(leak + np.bincount(row, weight, log.end))
        system = system - sparse.csr_array((weight, (row, column)), system.shape)
        acting = sparse.csr_array((self.policy.chance, (self.policy.state, np.arange(n_pairs))), (log.end, n_pairs))
        of_states = groups.solver(system.tocsc())(acting @ own, 1e-4)
        model = sparse.csr_array((self._chance, (self._pair, self._following)), (n_pairs, log.end + 1))
        return of_states, own + log.gamma * (model[:, :-1] @ of_states)


@on_demand
def _tally(
    steps: Steps, last_state: Indices, used: Flags, width: int, slots: Indices, count: Indices, rewards: Floats
) -> None:
    """Count each transition in a hash table, since few of those that are possible may ever occur."""
    for episode in range(len(last_state)):
        following = last_state[episode]
        for step in range(steps.offsets[episode + 1] - 1, steps.offsets[episode + 1 - used[episode]] - 1, -1):
            pair = steps.pair[step]
            key = np.int64(pair) * width + following
            slot = scale_bits(np.uint64(key) * GOLDEN, len(slots))[0]
            while slots[slot, 0] != key:
                if slots[slot, 0] == FREE:
                    slots[slot, 0], slots[slot, 1] = key, 0
                else:
                    slot = (slot + 1) % len(slots)
            slots[slot, 1] += 1
            count[pair] += 1
            rewards[pair] += steps.reward[step]
            following = steps.state[step]


@on_demand
def _add_surprises(
    steps: Steps, last_state: Indices, group: Indices, q: Floats, v: Floats, gamma: float, sums: Floats
) -> None:
    for episode in range(len(last_state)):
        following = last_state[episode]
        for step in range(steps.offsets[episode + 1] - 1, steps.offsets[episode] - 1, -1):
            pair = steps.pair[step]
            sums[pair, group[episode]] += steps.reward[step] + gamma * v[following] - q[pair]
            following = steps.state[step]
