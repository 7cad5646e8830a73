"""A paragraph that says what was run, ready for a paper's methods."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mcexp.stats.arms import Arm
from mcexp.stats.choices import SUMMARIES
from mcexp.stats.labels import Flat, in_order, is_drawn, is_number, value_text
from mcexp.stats.standings import Standing, interval_text, trials_text
from mcexp.stats.study import Study, problem_settings
from mcexp.stats.tuning import deciding_metric
from mcexp.text import counted, printable

MOST_LISTED = 12
UNSAID = ("env", "algorithm", "algorithm.goal", "episodes", "steps", "checkpoints", "spacing", "code", "version")
CITATIONS = {"abc": "DiCiccio and Efron, 1992", "bca": "Efron, 1987", "gaffke": "Gaffke, 2005"}


def methods(study: Study, tables: dict[str, list[Standing]]) -> str:
    tried = [arm for arm in (study.chosen_from or study).arms if not arm.confirmation] or study.arms
    found = [standing for standings in tables.values() for standing in standings]
    sentences = [*_what_ran(study, tried), *_how_scored(tried, found), *_tuning(study, found), *_statistics(found)]
    return printable(" ".join(sentences))


def _what_ran(study: Study, arms: Sequence[Arm]) -> Iterator[str]:
    tasks, algorithms = defaultdict(list), defaultdict(list)
    for arm in arms:
        task = problem_settings(arm.settings) | {key: v for key, v in arm.settings.items() if key.startswith("env.")}
        tasks[arm.settings["env"]].append(task)
        algorithms[arm.settings["algorithm"]].append({key: v for key, v in arm.settings.items() if key not in task})
    for group, kind, options in (("env", "task", tasks), ("algorithm", "method", algorithms)):
        every = [flat for used in options.values() for flat in used]
        shared = [key for key in every[0] if len(options) > 1 and len({flat.get(key, ...) for flat in every}) == 1]
        described = [_described(study, group, name, used, shared) for name, used in options.items()]
        yield f"The {kind}{'s were' if len(described) > 1 else ' was'} {_joined(described, '; ')}."
        if said := _settings(study, group, [{key: every[0][key] for key in shared}]):
            yield f"All these {kind}s had {said}."
    if any(arm.example.instances for arm in arms):
        yield "Each trial drew its own instance of the task, and trials with the same seed met the same instance."


def _described(study: Study, group: str, option: str, used: Sequence[Flat], shared: Sequence[str]) -> str:
    own = _settings(study, group, [{key: value for key, value in flat.items() if key not in shared} for flat in used])
    shown = study.name_of(f"{group}={option}", option)
    details = ": ".join(filter(None, [option * (shown != option), own]))
    return f"{shown} ({details})" if details else shown


def _settings(study: Study, group: str, used: Sequence[Flat]) -> str:
    """Values keep the names that run them, whatever the figures call them."""
    said, grid = [], 1
    for key in (key for key in in_order(used) if key not in UNSAID and not key.endswith("_target_")):
        values = list(dict.fromkeys(flat[key] for flat in used if key in flat))
        name, are_numbers = study.name_of(key, key.removeprefix(f"{group}.")), all(map(is_number, values))
        texts, is_searched = (
            ", ".join(map(value_text, sorted(values) if are_numbers else values)),
            any(map(is_drawn, values)),
        )
        grid *= len(values)
        if are_numbers and len(values) > (1 if is_searched else MOST_LISTED):
            said.append(f"{len(values)} values of {name} from {min(values):.3g} to {max(values):.3g}")
        elif values != [None]:
            said.append(f"{name} = {texts}" if len(values) == 1 else f"{name} in {{{texts}}}")
    if (combinations := len({frozenset(flat.items()) for flat in used})) < grid:
        said.append(f"in {combinations:,} combinations")
    return ", ".join(said)


def _how_scored(arms: Sequence[Arm], found: Sequence[Standing]) -> Iterator[str]:
    def distinct(texts: Iterator[str]) -> str:
        return _joined(list(dict.fromkeys(texts)), ", ", "or")

    counts = distinct(f"{len(arm.trials):,}" for arm in arms)
    budgets = distinct(counted(int(arm.x[-1]), arm.example.budget_unit.removesuffix("s")) for arm in arms)
    seeds = sorted({seed for arm in arms for seed, _ in arm.trials})
    spaced = {"even": "evenly", "log": "logarithmically"}
    checkpoints = distinct(f"{len(arm.x):,} {spaced[arm.settings['spacing']]} spaced" for arm in arms)
    versions = distinct(_version(arm) for arm in arms)
    yield (
        f"Each configuration was run in mcexp{versions} for {counts} independent trial{'s' * (counts != '1')} "
        f"of {budgets} (seed{'s' * (len(seeds) > 1)} {_joined(list(map(str, seeds)), ', ')}), "
        f"and measured at {checkpoints} checkpoints."
    )
    if rollouts := [arm for arm in arms if "rollout_return" in arm.curves]:
        yield f"On {distinct(arm.settings['env'] for arm in rollouts)}, policies were scored by separate rollouts."
    if len(rollouts) < len(arms):
        yield f"{'All other' if rollouts else 'The'} optima and true values were computed from the tasks' models."
    subjects = dict.fromkeys(f"the {_in_a_sentence(one.about.title)} ({one.metric})" for one in found)
    yield f"We report {_joined(list(subjects), ', ')}, {SUMMARIES[found[0].how.summary]}."


def _in_a_sentence(title: str) -> str:
    return re.sub(r"^[A-Z](?=[a-z])", lambda capital: capital[0].lower(), title)


def _version(arm: Arm) -> str:
    packages = arm.example.origin.provenance.get("packages", {}) if arm.example.origin else {}
    return f" {packages['mcexp']}" if "mcexp" in packages else ""


def _tuning(study: Study, found: Sequence[Standing]) -> Iterator[str]:
    metrics, how = list(dict.fromkeys(one.metric for one in found)), found[0].how
    chosen = [
        (problem, arm) for problem in study.problems if not problem.confirmation for arm in problem.arms if arm.tuned
    ]
    if chosen:
        deciding = dict.fromkeys(deciding_metric(problem, metrics, how) for problem, _ in chosen)
        keys = _joined([study.name_of(key) for key in study.best_per], ", ")
        yield f"For each task and {keys}, we chose the other settings with the best mean {' or '.join(deciding)}."
        places = len({problem for problem, _ in chosen}) > 1
        winners = [
            f"{arm.label}{f' on {problem.name}' * places}: {arm.tuned}, the best of {len(arm.rivals)}"
            for problem, arm in chosen
        ]
        yield f"They were, for {'; for '.join(winners)}."
    if fresh := [
        one for one in found if one.problem.confirmation and (one.problem in study.quoted or not study.best_per)
    ]:
        seeds = _joined(
            [*map(str, sorted({seed for one in fresh for row in one.rows for seed, _ in row.arm.trials}))], ", "
        )
        which = "The chosen settings" if study.best_per else "Settings that had done best"
        shown = "The tables and learning curves show those trials." if study.best_per else "They are reported apart."
        yield f"{which} were then run for {trials_text(fresh)} that had no part in choosing them (seed {seeds})."
        yield shown
    if unconfirmed := dict.fromkeys(problem.name for problem, _ in chosen if problem in study.quoted):
        where = f"On {_joined([*unconfirmed], ', ')}, results" if fresh else "Results"
        yield f"{where} come from the same trials that chose the settings, which favours methods with more of them."


def _statistics(found: Sequence[Standing]) -> Iterator[str]:
    method = found[0].how.interval
    text = interval_text(found, along_curves=True)
    cited = f"; {CITATIONS[method]}" + ", with Student's quantile" * (method == "abc") if method in CITATIONS else ""
    yield f"Means over trials are given with {re.sub(r'(?=[;)])', cited, text, count=1)}."
    kinds = {row.difference.paired for one in found for row in one.rows if row.difference and row.p_holm >= 0}
    if kinds:
        tests = ["a paired t-test over trials with the same seed"] * (True in kinds) + ["Welch's t-test"] * (
            False in kinds
        )
        yield (
            f"Differences from the baseline were tested with {' or, where the trials differ, '.join(tests)}, "
            "two-sided, with Holm's correction within each task."
        )


def _joined(texts: Sequence[str], separator: str, word: str = "and") -> str:
    last = f"{separator}{word} " if ";" in separator else f" {word} "
    return last.join(filter(None, [separator.join(texts[:-1]), *texts[-1:]]))
