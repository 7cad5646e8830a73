"""From runs to the study that a user asked to see: pooled, chosen, tuned, named and put in order."""

from collections.abc import Iterable, Mapping, Sequence

from mcexp.errors import McexpError
from mcexp.schema import suggestion
from mcexp.stats.arms import Arm, Run, pooled
from mcexp.stats.choices import DEFAULT_STATISTICS, EVERYTHING, Statistics, View
from mcexp.stats.labels import fitting, in_order, meant, terms, value_text
from mcexp.stats.naming import hint, rename, some
from mcexp.stats.study import Problem, Study, study_of
from mcexp.stats.tuning import at_best


def viewed(
    runs: Iterable[Run], view: View = EVERYTHING, metrics: Sequence[str] = (), how: Statistics = DEFAULT_STATISTICS
) -> Study:
    """`metrics` and `how` say what is best."""
    every = pooled(runs)
    kept = _chosen(every, view.where)
    study = study_of(kept)
    if view.best_per:
        study = at_best(study, [full_key(key, every) for key in view.best_per], metrics, how)
    rename(study, view, [arm for arm in every if arm not in study.arms])
    if view.order:
        _put_in_order(study, view, every)
    return study


def full_key(typed: str, arms: Sequence[Arm]) -> str:
    keys = [key for key in in_order(arm.settings for arm in arms) if not key.endswith("_target_")]
    if len(found := meant(typed, keys)) != 1:
        mend = f"write {' or '.join(found)}" if found else suggestion(typed, keys)
        raise McexpError(f"{typed} is not one setting of these runs; {mend}")
    return found[0]


def _chosen(arms: list[Arm], where: Mapping[str, Sequence[str]]) -> list[Arm]:
    """A row must have one of the values given for each key. `null` stands for a key that it does not have."""
    kept = arms
    for typed, values in where.items():
        key = typed.rstrip("!") and full_key(typed.rstrip("!"), arms)
        fits = {v: [arm for arm in arms if fitting({key: None} | arm.settings, f"{key}={v}")] for v in values}
        for value in (value for value in values if not fits[value]):
            known = some(
                value_text(arm.settings[key or "algorithm"]) for arm in arms if (key or "algorithm") in arm.settings
            )
            raise McexpError(f"no run has {key}{'=' * bool(key)}{value}: choose from {known}")
        named = {arm for found in fits.values() for arm in found}
        kept = [arm for arm in kept if (arm in named) != typed.endswith("!")]
    if not kept:
        raise McexpError(f"no run fits all of the conditions on {', '.join(where)}: drop one")
    return kept


def _put_in_order(study: Study, view: View, every: Sequence[Arm]) -> None:
    """Those that are named come first. The sort is stable, so the rest keep their order."""
    new_to_old = {new: old for old, new in view.rename.items()}

    def is_known(selector: str) -> bool:
        known: list[Arm | Problem] = [*study.problems, *study.arms, *every]
        return any(one.answers_to(selector) for one in known)

    def split(text: str) -> list[str]:
        """Commas part names, unless they lie in one label or join the settings of one row."""
        is_whole = text in new_to_old or (is_known(text) and ("=" in text or not all(map(is_known, terms(text)))))
        return [text] if is_whole else terms(text)

    selectors = [new_to_old.get(one, one) for text in view.order for one in split(text)]
    for selector in selectors if not view.spare_labels else ():
        if not is_known(selector):
            raise McexpError(f"no row or task fits {selector!r}, so it cannot be put in order: {hint(selector, study)}")

    def places(one: Arm | Problem) -> list[bool]:
        return [not one.answers_to(selector) for selector in selectors]

    for one in filter(None, [study.chosen_from, study]):
        one.problems.sort(key=lambda problem: (problem.confirmation, places(problem)))
        for problem in one.problems:
            problem.arms.sort(key=places)
