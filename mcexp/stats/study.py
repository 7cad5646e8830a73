"""Arms, sorted into problems: what may be compared."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from mcexp.result import Result
from mcexp.stats.arms import Arm
from mcexp.stats.labels import (
    Flat,
    Words,
    briefly,
    differing,
    in_order,
    is_number,
    label,
    matches,
    swept,
    telling,
    varying,
)

# These settings say what the problem is. All others say how to go about it.
PROBLEM_GROUPS = ("env", "policy", "episodes", "steps")
PROBLEM_KEYS = ("algorithm.goal", "algorithm.learn", "version")


@dataclass(eq=False)
class Problem:
    """Arms with the same environment, discount, cap, budget and goal. Only these are ranked together."""

    settings: Flat
    arms: list[Arm]
    name: str = ""
    plain: str = ""  # its name before any renaming

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.name, "fresh seeds" * self.confirmation]))

    @property
    def example(self) -> Result:
        return self.arms[0].example

    @property
    def confirmation(self) -> bool:
        return self.arms[0].confirmation

    def measuring(self, metric: str) -> list[Arm]:
        return [arm for arm in self.arms if arm.measures(metric)]

    def answers_to(self, selector: str) -> bool:
        return selector in (self.name, self.plain) or matches(self.settings, selector)


@dataclass(eq=False)
class Study:
    problems: list[Problem]
    problem_keys: list[str]  # the settings that problems are labelled by
    arm_keys: list[str]
    varying: list[str]  # every setting that differs, whether or not labels need it
    words: Words = field(default_factory=dict)  # the user's own, for keys, values and metrics
    best_per: list[str] = field(default_factory=list)
    chosen_from: "Study | None" = None  # where only the best are kept: all of them

    @property
    def arms(self) -> list[Arm]:
        return [arm for problem in self.problems for arm in problem.arms]

    @property
    def quoted(self) -> list[Problem]:
        """The problems to show in a paper: where all the best were run again, on fresh seeds alone."""
        fresh = {p.plain: p for p in self.problems if p.confirmation and self.best_per}
        originals = [problem for problem in self.problems if not problem.confirmation] or self.problems
        return [again if len((again := fresh.get(p.plain, p)).arms) == len(p.arms) else p for p in originals]

    def chose_for_fresh_seeds(self, problem: Problem) -> bool:
        return not problem.confirmation and any(p.confirmation and p.plain == problem.plain for p in self.problems)

    @property
    def tuned_keys(self) -> list[str]:
        return in_order(dict.fromkeys(swept(arm.rivals)) for arm in self.arms)

    def name_of(self, word: str, usual: str | None = None) -> str:
        return self.words.get(word, word if usual is None else usual)


def study_of(arms: Iterable[Arm]) -> Study:
    grouped: dict[Hashable, list[Arm]] = defaultdict(list)
    arms = _sorted(list(arms))
    if any("policy_return" in arm.curves for arm in arms):  # a greedy policy is ranked with the other learned ones
        for arm in (arm for arm in arms if "greedy_return" in arm.curves):
            arm.curves["policy_return"] = arm.curves["greedy_return"]
    for arm in arms:
        task = frozenset(problem_settings(arm.settings).items())
        grouped[task, _exact_answers(arm.example), arm.confirmation].append(arm)
    problems = [
        Problem(problem_settings(arms[0].settings) | {"code": arms[0].settings["code"]}, arms)
        for arms in grouped.values()
    ]

    kinds = [problem.confirmation for problem in problems]
    problem_keys = list(dict.fromkeys(["env", *telling([problem.settings for problem in problems], kinds)]))
    if {"episodes", "steps"} & set(problem_keys):  # a run has one or the other
        problem_keys += [
            key for key in ("episodes", "steps") if key not in problem_keys and any(key in c.settings for c in problems)
        ]
    settings = [arm.settings for problem in problems for arm in problem.arms]
    keys = telling(settings, [index for index, problem in enumerate(problems) for _ in problem.arms])
    arm_keys = list(dict.fromkeys(["algorithm", *keys])) if "algorithm" in varying(settings) or not keys else keys
    study = Study(problems, problem_keys, arm_keys, list(dict.fromkeys(problem_keys + arm_keys + differing(settings))))
    label_all(study)
    return study


def label_all(study: Study) -> None:
    def own(arm: Arm, words: Words) -> str:
        return label(arm.settings, study.arm_keys, words) or label(arm.settings, ["algorithm"], words)

    for problem in study.problems:
        problem.plain, problem.name = (label(problem.settings, study.problem_keys, w) for w in ({}, study.words))
        given = [arm.given_name for arm in problem.arms]
        for arm in problem.arms:
            arm.plain, arm.label = own(arm, {}), own(arm, study.words)
            if arm.given_name:
                arm.label = arm.given_name + f" ({arm.label})" * (given.count(arm.given_name) > 1)
            tuned = [key for key in swept(arm.rivals) if key not in study.arm_keys]
            arm.tuned = label(briefly(arm.settings), tuned, study.words)


def problem_settings(settings: Flat) -> Flat:
    found = {k: v for k, v in settings.items() if k.partition(".")[0] in PROBLEM_GROUPS or k in PROBLEM_KEYS}
    if settings.get("algorithm.goal") == "prediction":  # the true values know no cap
        found.pop("env.max_steps", None)
    return found


def _sorted(arms: list[Arm]) -> list[Arm]:
    """Numbers ascending, other values in the order in which they were first run, confirmations last."""
    keys = in_order(arm.settings for arm in arms)
    keys.sort(key=lambda key: not problem_settings({key: None}))
    first_seen: dict[Hashable, int] = {}

    def place(key: str, value: object) -> tuple:
        return (0, value) if is_number(value) else (1, first_seen.setdefault((key, value), len(first_seen)))

    return sorted(arms, key=lambda arm: [arm.confirmation, *(place(key, arm.settings.get(key)) for key in keys)])


def _exact_answers(result: Result) -> Hashable:
    """These differ between equal settings if a release of mcexp has corrected them."""
    answers = () if result.instances else (result.reference.optimal_return, result.reference.start_value)
    return len(result.states), *(None if value is None else f"{round(value, 9):z.6g}" for value in answers)
