"""The user's own names for tasks, rows, keys, values and metrics."""

from collections.abc import Iterable, Mapping, Sequence

from mcexp.errors import McexpError
from mcexp.schema import suggestion
from mcexp.stats.arms import Arm
from mcexp.stats.choices import View
from mcexp.stats.declared import DERIVED, UNASKED
from mcexp.stats.labels import GROUPS, fitting, in_order, meant, terms, value_text
from mcexp.stats.study import Study, label_all
from mcexp.text import printable

OTHER_WORDS = ("episodes", "steps", "optimum", "optimal value", "true value", "policy=optimal", "no bias")


def rename(study: Study, view: View, left_out: Sequence[Arm]) -> None:
    """A word is replaced wherever it is printed. Anything else names a whole task or row, if only one `left_out`."""
    words, wholes = _sorted_out(
        study, [*study.arms, *left_out], {old: printable(new) for old, new in view.rename.items()}
    )
    for one in filter(None, [study.chosen_from, study]):
        one.words = words
        label_all(one)
    for selector, name in (wholes | {old: printable(new) for old, new in view.labels.items()}).items():
        tasks = [problem for problem in study.problems if selector in wholes and problem.answers_to(selector)]
        rows = [] if tasks else [arm for arm in study.arms if arm.answers_to(selector)]
        if not (tasks or rows or view.spare_labels or any(arm.answers_to(selector) for arm in left_out)):
            words_too = [*in_order(arm.settings for arm in study.arms), *UNASKED] * (selector in wholes)
            raise McexpError(f"no row fits {selector!r}, so it cannot be renamed: {hint(selector, study, words_too)}")
        for problem in tasks:
            problem.name = name
        for arm in rows:
            arm.label = name
    for problem in study.problems if view.rename or view.labels else []:
        given = [arm.label for arm in problem.arms]
        if twice := [name for name in given if given.count(name) > 1]:
            raise McexpError(f"the label {twice[0]!r} fits several rows of {problem.label}: name more settings")


def _sorted_out(study: Study, arms: Sequence[Arm], names: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    words, wholes = dict[str, str](), dict[str, str]()
    keys, shown = in_order(arm.settings for arm in arms), {*study.problem_keys, *study.arm_keys}
    printed = {*OTHER_WORDS, *UNASKED, *DERIVED, *(column for arm in arms for column in arm.curves)}
    for old, new in names.items():
        found = {
            f"{key}={value_text(arm.settings[key])}": key
            for arm in (arms if len(terms(old)) == 1 else ())
            for key in fitting(arm.settings, old)
        }
        own = [*found, *meant(old, keys), *[old] * (old in printed)]
        words |= dict.fromkeys(own, new)
        # A value that no label shows may still pick out one row of each task.
        rows = [sum(arm.answers_to(old) for arm in problem.arms) for problem in study.problems]
        is_hidden = found and not shown & {*found.values()} and max(rows) == 1 and not study.best_per
        if not own or (is_hidden and not any(problem.answers_to(old) for problem in study.problems)):
            wholes[old] = new
    return words, wholes


def hint(typed: str, study: Study, also: Sequence[str] = ()) -> str:
    options = [arm.settings[group] for arm in study.arms for group in GROUPS if group in arm.settings]
    close = suggestion(typed, [*options, *also])
    return close if close.endswith("?") else f"choose from {some(arm.plain for arm in study.arms)}"


def some(labels: Iterable[str]) -> str:
    names = list(dict.fromkeys(map(repr, labels)))
    return ", ".join(names[:8] + ["…"] * (len(names) > 8))
