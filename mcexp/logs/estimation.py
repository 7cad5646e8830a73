"""From a log to an estimate: settle the sampling and the cut episodes, and refuse what cannot work."""

from dataclasses import replace

import numpy as np

from mcexp.errors import McexpError
from mcexp.files.labels import label_text
from mcexp.files.messages import quoted
from mcexp.learning.off_policy import GUESSING
from mcexp.logs.estimate import Estimate, OfflineEstimate
from mcexp.logs.log import UNKNOWN, Log
from mcexp.logs.options import OFFLINE, WEIGHTED, Options
from mcexp.logs.target import policy_by_pair
from mcexp.offline.episodes import Episodes, Guess, Policy, Steps
from mcexp.text import counted

LEAVE_OUT = "--cut drop (leave cut episodes out) or --cut finished (count no later reward)"
MODELLED = ("fitted_q", *GUESSING)  # they need the target's probability of each pair
PLAIN_MEANS = (None, "ordinary", "per_decision")


def estimate_from(log: Log, options: Options) -> Estimate:
    log, options = _with_sampling(log, options)
    log = _before_bootstrap(log, options)
    if log.cut.any() and options.gamma > 0:
        log = _with_usable_tails(log, options)
    _check_interval(log, options)
    if options.sampling not in OFFLINE:
        return Estimate(log, options)
    estimate = OfflineEstimate(log, options, _episodes(log, options))
    if (log.last != UNKNOWN).any() and np.isnan(estimate.values(estimate.states).value[log.state]).any():
        raise McexpError(
            f"{log.name}: bootstrapping the cut episodes has no fixed point; use a lower gamma, or {LEAVE_OUT}"
        )
    return estimate


def _episodes(log: Log, options: Options) -> Episodes:
    pair, policy, q_hat = np.zeros(0, np.int32), Policy(np.zeros(0, np.int64), np.zeros(0)), None
    if options.sampling in MODELLED:
        pair, policy = log.pairs.of_step, policy_by_pair(log)
    if log.q_hat is not None and log.v_hat is not None:
        q_hat = Guess(np.zeros(len(policy.state)), log.v_hat)
        q_hat.q[pair] = log.q_hat
    ratio = np.zeros(0) if options.sampling == "fitted_q" else log.ratio
    end, steps = len(log.states), Steps(log.offsets, log.state, pair, log.reward, ratio)
    last_state = np.where(log.last == UNKNOWN, end, log.last).astype(np.int32)
    return Episodes(steps, last_state, end, float(options.gamma), options.visit == "every", policy, q_hat)


def _with_sampling(log: Log, options: Options) -> tuple[Log, Options]:
    if log.target is None:
        if options.sampling:
            raise McexpError(
                f"{options.sampling} sampling needs a target policy; give {log.name} a target_prob column, "
                "or name a policy file or column with --target"
            )
        if log.behaviour is not None:
            log = log.noting("No target policy was given, so these are the behaviour policy's own values.")
        return log, options
    if log.behaviour is None and options.sampling != "fitted_q":
        raise McexpError(
            f"{log.name} has no behaviour probabilities to weigh the target's against; name their column "
            "behaviour_prob, use --column behaviour_prob=NAME, or choose --sampling fitted_q, which needs none"
        )
    options = replace(options, sampling=options.sampling or "weighted")
    if options.sampling in MODELLED and log.action is None:
        raise McexpError(f"{options.sampling} sampling needs the actions, and {log.name} has no action column; add one")
    if options.alpha is not None and options.sampling not in PLAIN_MEANS:
        reason = "takes its step size from the weights" if options.sampling in WEIGHTED else "takes no step size"
        raise McexpError(
            f"{options.sampling} sampling {reason}; leave alpha out, or choose ordinary or per_decision sampling"
        )
    return log, options


def _check_interval(log: Log, options: Options) -> None:
    is_mean = options.sampling in PLAIN_MEANS or (options.sampling == "doubly_robust" and log.q_hat is not None)
    if options.interval == "gaffke" and not (is_mean and options.visit == "first" and (log.last == UNKNOWN).all()):
        raise McexpError(
            "the gaffke interval holds for a plain mean of independent returns: first visits, no bootstrapped "
            "episode, and no sampling but ordinary, per_decision, or doubly_robust with q_hat; use the abc interval"
        )


def _before_bootstrap(log: Log, options: Options) -> Log:
    cut = counted(int(log.cut.sum()), "cut episode")
    if not log.cut.any() or options.cut not in ("drop", "finished"):
        return log
    if options.cut == "finished":
        return replace(log, cut=np.zeros_like(log.cut), last=np.full_like(log.last, UNKNOWN)).noting(
            f"Took {cut} as finished."
        )
    if log.cut.all():
        raise McexpError(f"{log.name}: every episode is cut short, so --cut drop leaves none; choose another")
    return log.only(~log.cut).noting(f"Left out {cut}, which biases the values towards short episodes.")


def _with_usable_tails(log: Log, options: Options) -> Log:
    unknown = np.bincount(log.state, minlength=len(log.states)) == 0
    if options.sampling in WEIGHTED:  # every return may have weight 0
        uncut = Estimate(replace(log, last=np.full_like(log.last, UNKNOWN)), options)
        unknown = np.isnan(uncut.values(uncut.states).value)
    unusable = log.cut & np.append(unknown, True)[log.last]
    if unusable.any() and options.cut != "bootstrap_known":
        episode = int(unusable.argmax())
        if log.last[episode] == UNKNOWN:
            problem = "is cut short, and its last state is not given; mark its ending, give that state, or choose"
        else:
            problem = (
                f"is cut short in state {quoted(label_text(log.states[log.last[episode]]))}, which has no "
                "estimate to bootstrap from; choose --terminal STATE (it ends episodes), "
                "--cut bootstrap_known (such states count as 0),"
            )
        raise log.error_at_end(episode, f"{problem} {LEAVE_OUT}")
    if unusable.any():
        log = log.noting(f"Took {counted(int(unusable.sum()), 'cut episode')} as finished, for lack of a tail.")
    if n_completed := int((log.cut & ~unusable).sum()):
        log = log.noting(f"Bootstrapped {counted(n_completed, 'cut episode')} from the last state's value.")
    return replace(log, last=np.where(unusable, UNKNOWN, log.last).astype(np.int32))
