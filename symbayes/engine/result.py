"""The closing statement: the estimator in general, and then with the problem's numbers."""

from itertools import product

import sympy as sp
from sympy import Expr

from ..algebra.facts import Facts
from ..algebra.terms import canonical, size
from ..algebra.tidy import tidy
from ..model.compound import mixture
from ..model.laws import FAMILIES, Law
from ..notation.functions import rebuild, substitute
from ..notation.language import LanguagePrinter, written
from ..notation.nodes import (
    Accumulation,
    Cdf,
    Compare,
    Decimal,
    Density,
    Expectation,
    Interval,
    Mode,
    OverSample,
    Risk,
    Root,
    Ties,
    Times,
    contains,
    free,
    is_infinite,
    parts,
)
from ..notation.printer import SHOWN_DIGITS, Letters
from ..numeric import reals
from ..numeric.reals import decimal
from ..proof.record import Candidate, CandidateTable, Conclusion, Estimate, Step, Text, steps_in
from ..proof.statements import Distributed, Minimises, Relation
from ..proof.writer import Writer, listing, text
from .credibility import show_credibility
from .numbers import Numbers
from .search import search
from .task import Task
from .theorem import usual_name
from .work import Case, Outcome, Work

NOT_A_FORMULA = (Root, Expectation, Accumulation, Cdf, OverSample, Mode)
_LONGEST_SPELT = 70


def conditions_of(numbers: Numbers) -> tuple[Expr, ...]:
    """In the user's own symbols, without those that later ones imply."""
    work = numbers.work
    spelt = [_spelt_condition(work, requirement.condition) for requirement in work.requirements]
    if len(spelt) < 2:
        return tuple(spelt)
    return Facts(work.problem.conditions).open_conditions(spelt) or tuple(spelt)


def with_numbers(numbers: Numbers) -> Text:
    """'With α = 2 and n = 20, the posterior is Gamma(4, 25)', or as much of that as there is to say."""
    work, problem = numbers.work, numbers.problem
    given: list[object] = [Compare(symbol, "=", value) for symbol, value in problem.numbers.items()]
    for symbol in work.statistics:
        if (value := numbers.replacements.get(symbol)) is not None:
            given.append(Step(valued(symbol, value, numbers), "data", at_data=True))
    opening = text("With {}", listing(given)) if given else text("With these data")
    law = readable_law(numbers.posterior, numbers)
    if problem.given and (law.arguments, law.components) != (numbers.law.arguments, numbers.law.components):
        subject = text("the posterior{} is ", text(" of {}", law.variable) if problem.hierarchy else ())
        return text(
            "{}, {}{}",
            opening,
            () if law.atoms and law.is_discrete else subject,
            Step(Distributed(law), "substitute", at_data=True),
        )
    return opening


def readable_law(law: Law, numbers: Numbers) -> Law:
    if law.components:
        return mixture((weight, readable_law(part, numbers)) for weight, part in law.components)
    long = {value: evaluated(numbers, value) for _, value in law.arguments if not (free(value) or _is_readable(value))}
    return FAMILIES[law.family].law(law.variable, {k: long.get(v, v) for k, v in law.arguments}) if law.family else law


def valued(expr: Expr, value: Expr, numbers: Numbers) -> Relation:
    if not value.is_Float:
        return Relation(expr, "=", value)
    return Relation(expr, "approx", Decimal(decimal(reals.from_raw(value._mpf_), SHOWN_DIGITS)))


def conclude(task: Task, outcome: Outcome, numbers: Numbers, writer: Writer) -> Estimate:
    work = task.work
    outcome = _without_settled_conditions(outcome, numbers)
    general = [
        Case(_spelt(task, case.value), tuple(_spelt_condition(work, c) for c in case.conditions))
        for case in outcome.cases
    ]
    if task.posterior.law.arbitrary and general and all(case.conditions for case in general):
        _state_necessary(task, outcome, writer)
    if general:
        _state(task, general, conditions_of(numbers), writer)
        if len(general) == 1:
            show_credibility(work, general[0], writer)
            numbers.refresh()
        if len(general) > 1 and _leave_a_gap(task, outcome.cases):
            writer.say("Any remaining case is not settled here in symbols.")
    possible = [case for case in outcome.cases if all(numbers.holds(c) is not False for c in case.conditions)]
    particular = [
        Case(_put_in(numbers, case.value), tuple(numbers.put_in(c) for c in case.conditions if not numbers.holds(c)))
        for case in (possible[:1] if numbers.is_complete else possible)
    ]
    candidates: tuple[Candidate, ...] = ()
    floats: Expr = None
    if numbers.is_complete and possible:
        floats = evaluated(numbers, possible[0].value)
        exact = particular[0].value
        is_exact = not contains(exact, NOT_A_FORMULA) and not exact.has(sp.Float)
        particular = [Case(exact if is_exact else floats)]
        _state_number(task, numbers, exact if is_exact and _is_readable(exact) else floats, floats, writer)
    elif numbers.is_complete:
        found = search(numbers, task.lower, task.upper)
        task.writer.heading("Comparing the candidates")
        if (half_width := work.problem.loss.vanishing) is not None:
            mass = Times(2, half_width, Density(task.estimate))
            task.writer.say(
                "A narrow window holds a mass of about {}, so in the limit the highest point of the density is best.",
                mass,
            )
        task.writer.say(
            "{} numerical search finds these candidates:",
            "A" if numbers.is_empty else "With the numbers given below, a",
        )
        task.writer.blocks.append(CandidateTable(found.candidates, found.height))
        candidates, floats, particular = found.candidates, evaluated(numbers, found.value), [Case(found.value)]
        step = Step(Minimises(found.value, task.lower, task.upper), "search", at_data=True)
        lead = (
            ("The",)
            if numbers.is_empty
            else text("{}{} the", opening := with_numbers(numbers), " and" if ends_in_law(opening) else ",")
        )
        writer.say("{} search gives the Bayes estimate {}.", lead, step)
    elif not general:
        _state_open(task, outcome, writer)
    if not numbers.is_complete and not numbers.is_empty:
        _state_partly(task, numbers, particular, general, writer)
    pairs = [tuple((case.value, case.conditions) for case in cases) for cases in (general, particular)]
    return Estimate(pairs[0], pairs[1], outcome.equation, (task.lower, task.upper), floats, candidates)


def _without_settled_conditions(outcome: Outcome, numbers: Numbers) -> Outcome:
    """A problem with no symbols in it has only one case."""
    if not (numbers.is_empty and numbers.is_complete):
        return outcome
    cases = [Case(case.value) for case in outcome.cases if all(map(numbers.holds, case.conditions))]
    return Outcome(tuple(cases[:1]), outcome.equation)


def _leave_a_gap(task: Task, cases: tuple[Case, ...]) -> bool:
    """Whether one condition of every case could fail at once."""
    if not all(isinstance(c, Compare) for case in cases for c in case.conditions):
        return False
    failures = product(*([c.negated() for c in case.conditions] for case in cases))
    return any(task.work.facts.open_conditions(failure) is not None for failure in failures)


def _is_readable(exact: Expr) -> bool:
    """Whether an exact value tells a reader more than its decimal does."""
    has_long_number = any(
        (part.is_Rational and part.q > 10**4 and 10**24 % part.q)
        or (part.is_Pow and part.base.is_Integer and part.base > 10**4)
        for part in parts(exact)
    )
    return len(written(exact)) < 56 and not has_long_number


def ends_in_law(opening: Text) -> bool:
    return isinstance(opening[-1], Step) and isinstance(opening[-1].statement, Distributed)


def _spelt(task: Task, value: Expr) -> Expr:
    """The names for the posterior's parameters are written out, unless the answer is an equation or an integral."""
    if contains(value, NOT_A_FORMULA) or (task.posterior.parts and task.work.problem.likelihood):
        return value
    spelt = task.work.spelt_out(value)
    if counts := task.work.counts:  # they add up to n
        short = substitute(spelt, {counts[0]: task.work.problem.size - sp.Add(*counts[1:])})
        spelt = min((spelt, tidy(canonical(short), task.work.facts)), key=size)
    return (
        value
        if contains(spelt, (Accumulation, Root, Mode)) or size(spelt) > max(_LONGEST_SPELT, 2 * size(value))
        else tidy(spelt, task.work.facts)
        if not free(spelt)
        else spelt
    )


def _spelt_condition(work: Work, condition: Expr) -> Expr:
    spelt = work.spelt_out(condition)
    if isinstance(spelt, Compare) and spelt.rhs.is_Rational and (scale := spelt.lhs.as_coeff_Mul()[0]) > 0:
        spelt = Compare(spelt.lhs / scale, spelt.op, spelt.rhs / scale)
    return (
        condition if contains(spelt, (Root, Mode)) or size(spelt) > max(_LONGEST_SPELT, 2 * size(condition)) else spelt
    )


def _put_in(numbers: Numbers, value: Expr) -> Expr:
    if isinstance(value, Interval | Ties):
        return rebuild(value, [numbers.put_in(arg) if isinstance(arg, Expr) else arg for arg in value.args])
    return numbers.put_in(value)


def evaluated(numbers: Numbers, value: Expr) -> Expr:
    if isinstance(value, Interval | Ties):
        return value.func(*(evaluated(numbers, arg) if isinstance(arg, Expr) else arg for arg in value.args))
    with numbers.scope.working():
        return value if is_infinite(value) else numbers.as_float(numbers.scope.value(value))


def _steps(task: Task, cases: list[Case], at_data: bool) -> Conclusion:
    steps = (Step(Minimises(c.value, task.lower, task.upper), "minimum", (), c.conditions, at_data) for c in cases)
    return Conclusion(tuple(steps))


def _state(task: Task, cases: list[Case], conditions: tuple[Expr, ...], writer: Writer) -> None:
    noun = "Bayes estimator" if task.work.problem.given else "best estimate"
    noun = "minimax estimate" if task.work.problem.rule == "minimax" else noun
    conditions = (*conditions, *cases[0].conditions) if len(cases) == 1 else conditions
    lead = text("Provided that {}, the", listing(conditions)) if conditions else ("The",)
    is_root = len(cases) == 1 and isinstance(cases[0].value, Root)
    known_as = usual_name(task, cases[0].value) if len(cases) == 1 else ()
    known_as = text(" {},", known_as) if known_as else ()
    writer.say("{} {} is{}{}", lead, noun, known_as, text(" the solution {} of", task.estimate) if is_root else ())
    writer.blocks.append(_steps(task, cases, False))


def _state_number(task: Task, numbers: Numbers, value: Expr, floats: Expr, writer: Writer) -> None:
    is_stated = any(
        getattr(step.statement, "value", None) == value for block in writer.blocks for step in steps_in(block)
    )
    has_decimal = (
        not value.is_Float and floats.is_Float and not value.is_Integer and not _is_shown_as_decimal(numbers, value)
    )
    rounded = (Step(_decimal_form(value, floats, numbers), "evaluate", at_data=True),) if has_decimal else ()
    step = Step(Minimises(value, task.lower, task.upper), "substitute", at_data=True)
    if numbers.is_empty and not value.is_Float:
        if not is_stated:
            writer.say("Here {}.", step)
        if rounded:
            writer.say("Numerically, {}.", *rounded)
    elif numbers.is_empty:
        writer.say("Numerically, {}.", step)
    else:
        opening = with_numbers(numbers)
        writer.say("{}{}", opening, " and" if ends_in_law(opening) else ",")
        writer.blocks.append(Conclusion((step,), rounded[0] if rounded else None))


def _is_shown_as_decimal(numbers: Numbers, value: Expr) -> bool:
    return LanguagePrinter(Letters(prefers_decimals=numbers.problem.prefers_decimals)).as_decimal(value) is not None


def _decimal_form(value: Expr, floats: Expr, numbers: Numbers) -> Relation:
    with numbers.scope.working():
        shown = valued(value, floats, numbers)
    is_exact = value.is_Rational and sp.Rational(shown.rhs.text) == value
    return Relation(value, "=", shown.rhs) if is_exact else shown


def _state_partly(task: Task, numbers: Numbers, particular: list[Case], general: list[Case], writer: Writer) -> None:
    opening = with_numbers(numbers)
    is_new = (
        particular and particular != general and not any(contains(case.value, NOT_A_FORMULA) for case in particular)
    )
    if not is_new:
        if ends_in_law(opening):
            writer.say("{}.", opening)
        return
    still_open = [numbers.put_in(r.condition) for r in task.work.requirements if not numbers.holds(r.condition)]
    still_open += particular[0].conditions if len(particular) == 1 else ()
    proviso = text(" provided that {},", listing(still_open)) if still_open else ()
    writer.say("{}{}{}", opening, (" and," if proviso else " and") if ends_in_law(opening) else ",", proviso)
    writer.blocks.append(_steps(task, particular, True))


def _state_necessary(task: Task, outcome: Outcome, writer: Writer) -> None:
    if outcome.equation is not None and not task.posterior.law.is_discrete:
        where = text(" with {}", listing(task.region)) if task.region else ()
        writer.say("A best estimate{} at which the expected loss is smooth satisfies {}.", where, outcome.equation)


def _state_open(task: Task, outcome: Outcome, writer: Writer) -> None:
    _state_necessary(task, outcome, writer)
    if task.work.problem.is_general:
        writer.say("If {} has a least value, the best estimates are those that attain it.", Risk(task.estimate, 0))
    else:
        writer.say("Which estimate is best is not settled in symbols here; with a number for each, a search finds it.")
