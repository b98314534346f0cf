"""The title, the letters and the paragraph that states the problem."""

from sympy import Symbol

from ..model.laws import Law
from ..model.problem import fresh_symbol
from ..notation.nodes import ONE, Compare, Weight, free, is_infinite, parts
from ..notation.printer import Letters
from ..proof.record import LossFormula, Observations, Text
from ..proof.writer import listing, text
from .work import Work

_PARAMETER_WORDS = {
    **{"p": "probability", "var": "variance", "sd": "standard deviation", "mu": "log-mean", "df": "degrees of freedom"},
    **{"upper": "upper bound", "lower": "lower bound", "trials": "number of trials", "successes": "size"},
    **{"a": "shape", "b": "shape"},
}


def parameter_word(spelling: str) -> str:
    return _PARAMETER_WORDS.get(spelling, spelling)


def article(word: str) -> str:
    return "an" if word[0] in "AEIO" else "a"


def letters_for(work: Work) -> Letters:
    problem = work.posed
    taken, chosen = work.taken, problem.notation
    fixed = [s for s in problem.order if s not in (*problem.parameters, *problem.sizes, *work.definitions)]
    named = [symbol for symbol in work.definitions if symbol not in work.statistics]
    return Letters(
        parameter=problem.parameter,
        estimate=problem.estimate,
        estimand=work.stated_estimand,
        observation=problem.observation,
        size=problem.size,
        more_sizes=tuple(problem.sizes.items())[1:],
        given=problem.given,
        order=(
            *problem.sizes,
            problem.parameter,
            *(law.variable for law in problem.priors if law is not problem.prior),
            problem.estimate,
            *named,
            *fixed,
            *work.statistics,
        ),
        nuisance=tuple(problem.parameters - {problem.parameter}),
        density=problem.prior.arbitrary.letter
        if problem.prior.arbitrary
        else chosen.get("prior") or fresh_symbol(("p", "f", "xi"), taken).name,
        sampling=chosen.get("likelihood")
        or (fresh_symbol(("f", "p", "g"), taken).name if chosen.get("prior", "p") != "p" else None),
        cdf=fresh_symbol(("F", "G", "H"), taken).name,
        risk=fresh_symbol(("rho", "R", "r"), taken).name,
        index=fresh_symbol(("i", "j", "l"), taken).name,
        information=fresh_symbol(("I", "J"), taken).name,
        prefers_decimals=problem.prefers_decimals,
    )


def title_for(work: Work) -> Text:
    problem = work.posed
    if problem.title is not None:
        return (problem.title,)
    law, subject = problem.likelihood, text("Estimating {}", problem.estimand)
    if law and law.family and problem.estimand in problem.parameters:
        for spelling, value in law.arguments:
            if value == problem.estimand:
                subject = (f"{article(law.family).capitalize()} {law.family} {parameter_word(spelling)}",)
    if not problem.wants_estimator and problem.scored is None:
        return text("The posterior of {}", problem.parameter)
    return text("{} under {} loss", subject, problem.loss.name or "a given")


def state_problem(work: Work) -> None:
    state_law(work)
    if work.problem.wants_estimator or work.problem.scored is not None:
        _state_loss(work)
    if work.problem.assumptions:
        work.writer.say("Assume that {}.", listing(work.problem.assumptions))
    if work.problem.about_the_truth:
        work.writer.say("The true value is taken to have {}.", listing(work.problem.about_the_truth))


def state_law(work: Work) -> None:
    problem, writer, likelihood = work.problem, work.writer, work.problem.likelihood
    for law in problem.likelihoods:
        _state_likelihood(work, law)
    if problem.more:
        writer.say("The samples are independent.")
    if problem.scheme:
        writer.say("{}", problem.scheme.description)
    for prior in problem.priors:
        _state_prior(work, prior)
    if len(problem.priors) > 1 and not any(law.symbols & problem.parameters for law in problem.priors):
        writer.say("They are independent{}.", " a priori" * bool(likelihood))


def _state_likelihood(work: Work, law: Law) -> None:
    problem, x = work.problem, law.variable
    name, is_single = problem.density_of(law), problem.sizes[x] == 1
    subject = (
        text("the observation {} is", x) if is_single else text("the observations {} are independent,", Observations(x))
    )
    subject = ("the lifetimes are independent,",) if problem.scheme else subject
    if not (described := _described(law)):
        kind, formula = "mass function" if law.is_discrete else "density", Compare(name, "=", law.density)
        described = text("{} {} {}{}", "drawn from the" if is_single else "with", kind, formula, _range(law))
    work.writer.say("Given {}, {} {}{}.", listing(name.args[1:]), subject, "each " * (not is_single), described)
    if is_single and (n := next((s for s in law.symbols if s.name == "n"), None)):
        work.writer.say("There is one observation, and {} is part of its distribution.", n)


def _described(law: Law) -> Text:
    """A distribution that has a name, in words."""
    if law.atoms and law.is_discrete:
        chances = listing(p for p, _ in law.components) or (ONE,)
        return text("{} with probabilit{} {}", listing(law.atoms, "or"), "y" if len(law.atoms) == 1 else "ies", chances)
    if law.whole:
        return text("{}, truncated to{}", _described(law.whole), _range(law, ""))
    if any(part.whole or not part.is_normalised for _, part in law.components):
        shares = (text("{} with probability {}", _described(part) or (part,), p) for p, part in law.components)
        return listing(shares, "or")
    return (law,) if law.is_normalised else ()


def _state_prior(work: Work, prior: Law) -> None:
    problem, writer, theta = work.problem, work.writer, prior.variable
    role = "prior" if problem.likelihood else "posterior" if problem.given else "distribution"
    others = [law.variable for law in problem.priors if law.variable in prior.symbols]
    subject = text("{} {} of {}", text("Given {}, the", listing(others)) if others else "The", role, theta)
    if prior.arbitrary:
        traits = "".join(f"{trait}, " for trait in sorted(prior.arbitrary.traits)).removesuffix(", ")
        kind = "mass function" if prior.is_discrete else "density"
        kind = " ".join(filter(None, [traits, "posterior" * (role == "posterior"), kind]))
        holds = "positive" if prior.is_discrete else "continuous and positive"
        where = _range(prior) or (" on the integers" if prior.is_discrete else " everywhere",)
        is_narrowed = not prior.arbitrary.has_range and not is_infinite(prior.lower)
        where += (" (the loss is defined only there)",) * is_narrowed
        writer.say("Let {} have any {} {} that is {}{}.", theta, kind, Symbol(prior.arbitrary.letter), holds, where)
    elif prior.is_jeffreys:
        writer.say("{} is the Jeffreys prior{}.", subject, _range(prior))
    elif prior.atoms and prior.is_discrete:
        writer.say(
            "{} {} is {}.",
            text("Given {},", listing(others)) if others else "A priori," if role == "prior" else "Suppose that",
            theta,
            _described(prior),
        )
    elif prior.is_normalised:
        writer.say("{} is {}.", subject, _described(prior))
    else:
        writer.say("{} is proportional to {}{}.", subject, prior.density, _range(prior))


def _range(law: Law, word: str = " for") -> Text:
    bounds = [condition for condition in law.support if isinstance(condition, Compare)]
    return text("{} {}{}", word, "integer " * (law.is_discrete and bool(word)), listing(bounds)) if bounds else ()


def _state_loss(work: Work) -> None:
    problem, writer, loss = work.problem, work.writer, work.problem.loss
    ranges = [c for c in loss.constraints if free(c)]
    named = f"{loss.name} loss" if loss.name else "the loss"
    writer.say(
        "We estimate {} by {} under {}{}",
        problem.estimand,
        problem.estimate,
        named,
        text(" with {},", listing(ranges)) if ranges else (),
    )
    writer.blocks.append(LossFormula(problem.loss_formula, "," if loss.vanishing else "."))
    for weight in (part for part in parts(problem.loss_formula) if isinstance(part, Weight)):
        writer.say("Here {} is any positive function.", weight)
    if loss.vanishing is not None:
        writer.say("and take the limit of the best estimate as {} tends to 0.", loss.vanishing)
