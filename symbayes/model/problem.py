"""The problem as the user posed it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from sympy import Expr, Symbol, Tuple

from ..notation.functions import substitute
from ..notation.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Compare,
    IsInteger,
    OverSample,
    PriorDensity,
    SampleMax,
    SampleProduct,
    SampleSum,
    SamplingDensity,
    Survival,
    Weight,
    between,
    contains,
    covariates_in,
    free,
    parts,
)
from ..numeric.records import Samples
from ..refusal import Refusal
from .claims import Claim
from .data import Data
from .laws import Law
from .losses import Loss
from .schemes import Scheme

FIGURES = ("posterior", "window", "loss", "path", "risk", "consistency")
OF_THE_POSTERIOR = ("predictive", "interval", "hpd")
OF_THE_SAMPLE = ("bias", "risk", "bayes_risk", "minimax", "limit", "asymptotic_variance")


def kind_of(result: str) -> str:
    return result.partition("(")[0].strip()


def figure_named(name: str, key: str | None = None) -> str:
    if name not in FIGURES:
        raise Refusal("bad-input", f"there is no figure called {name}. The figures are {', '.join(FIGURES)}.", key)
    return name


@dataclass(frozen=True)
class Problem:
    prior: Law  # of several parameters, that of the one that is integrated last
    likelihood: Law | None
    loss: Loss
    estimand: Expr
    estimate: Symbol
    size: Expr = ONE  # the symbol n, or the sample size where the problem fixes it
    given: Symbol | None = None  # the data's letter, also where the posterior is stated directly
    data: Data | None = None
    values: Mapping[Symbol, Expr] = field(default_factory=dict)
    assumptions: tuple[Expr, ...] = ()
    names: Mapping[Symbol, Expr] = field(default_factory=dict)  # `let`
    find: tuple[str, ...] = ("posterior", "estimator")  # as the user wrote them
    arguments: Mapping[str, Expr] = field(default_factory=dict)  # of those results that take one
    predicted: Mapping[str, Law] = field(default_factory=dict)  # the laws that `predictive` names
    rule: str = "expected"
    scored: Expr | None = None  # another estimator to study; `Mode()` is the MLE
    risk_loss: Loss | None = None
    truth: Expr | None = None  # the parameter's value, for results about the sampling distribution
    about_the_truth: tuple[Expr, ...] = ()
    title: str | None = None
    notation: Mapping[str, str] = field(default_factory=dict)  # the letters that the user chose
    digits: int = 50
    guard_digits: int = 6  # computed beyond those
    seconds: float = 60  # for the numerical work of deriving, and as long again for checking
    order: tuple[Symbol, ...] = ()  # every symbol that the user wrote, in order of appearance
    prefers_decimals: bool = False
    is_own_proof: bool = False  # only the setting of a proof that the user writes
    others: frozenset[Symbol] = frozenset()  # the constants of such a proof
    figures: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    more: tuple[tuple[Law, Expr], ...] = ()  # the likelihood and the size of each further sample
    scheme: Scheme | None = None
    hierarchy: tuple[Law, ...] = ()  # the priors, if there are several: each after those that it depends on

    @property
    def parameter(self) -> Symbol:
        return self.prior.variable

    @property
    def wants_estimator(self) -> bool:
        unneeded = {"posterior", "mle", *OF_THE_POSTERIOR, *(OF_THE_SAMPLE if self.scored is not None else ())}
        return bool(self.kinds - unneeded)

    @property
    def kinds(self) -> set[str]:
        """The results that are wanted, without their arguments."""
        return set(map(kind_of, self.find))

    @property
    def priors(self) -> tuple[Law, ...]:
        return self.hierarchy or (self.prior,)

    @property
    def parameters(self) -> frozenset[Symbol]:
        return frozenset(law.variable for law in self.priors)

    @property
    def laws(self) -> tuple[Law, ...]:
        return *self.priors, *self.likelihoods

    @property
    def likelihoods(self) -> tuple[Law, ...]:
        return (self.likelihood, *(law for law, _ in self.more)) if self.likelihood else ()

    @property
    def sizes(self) -> dict[Symbol, Expr]:
        """Of each sample, by the name of its observations."""
        sizes = (self.size, *(size for _, size in self.more))
        return {law.variable: size for law, size in zip(self.likelihoods, sizes, strict=False)}

    @property
    def covariates(self) -> tuple[Expr, ...]:
        scheme = [self.scheme.formulas] if self.scheme else []
        return covariates_in(Tuple(*(Tuple(law.density, law.lower, law.upper) for law in self.likelihoods), *scheme))

    @property
    def _constraints(self) -> tuple[Expr, ...]:
        levels = (value for name, value in self.arguments.items() if kind_of(name) in OF_THE_POSTERIOR)
        return (
            *(c for law in (*self.laws, *self.predicted.values()) for c in law.constraints),
            *(self.scheme.constraints if self.scheme else ()),
            *(c for level in levels for c in between(ZERO, level, ONE)),
        )

    @property
    def row_conditions(self) -> tuple[Expr, ...]:
        """What the values that vary by observation must meet."""
        stated = (*self._constraints, *self.assumptions)
        return tuple(c for c in stated if _is_about_a_row(c, self.sizes) and not free(c) & self.parameters)

    def survival_of(self, point: Expr) -> Expr:
        """F̄(point | θ), as a name."""
        return Survival(point, *self.density_of(self.likelihoods[0]).args[1:])

    def over_sample(self, law: Law, density: Expr, is_named: bool = False, largest: Expr | None = None) -> Expr:
        """The likelihood of one sample, of this density of one observation."""
        x, scheme = law.variable, self.scheme
        if scheme is None:
            return SampleProduct(density, x)
        largest = SampleMax(x, x) if largest is None else largest
        if is_named or scheme.survival is None:
            return scheme.likelihood(density, self.survival_of(x), self.survival_of(largest), x)
        return scheme.likelihood(density, scheme.survival, law.at(scheme.survival, largest), x)

    def with_laws(self, change: Callable[[Law], Law]) -> "Problem":
        laws = {law.variable: change(law) for law in self.laws}
        hierarchy = tuple(laws[law.variable] for law in self.hierarchy)
        more = tuple((laws[law.variable], size) for law, size in self.more)
        likelihood = laws.get(self.observation)
        predicted = {name: change(law) for name, law in self.predicted.items()}
        return replace(
            self, prior=laws[self.parameter], likelihood=likelihood, hierarchy=hierarchy, more=more, predicted=predicted
        )

    def samples_about(self, parameter: Symbol) -> tuple[Law, ...]:
        """The likelihoods that have this parameter; the first, if none has."""
        return tuple(law for law in self.likelihoods if parameter in law.symbols) or self.likelihoods[:1]

    def density_of(self, law: Law) -> Expr:
        """p(x | θ) or p(θ), as a name."""
        given = (each.variable for each in self.priors if each.variable in law.symbols)
        return (SamplingDensity if law.variable in self.sizes else PriorDensity)(law.variable, *given)

    def outer_ends(self, law: Law) -> tuple[Expr, Expr]:
        """A parameter's range, left open at any end that depends on another parameter."""
        lower, upper = (bool(free(end) & self.parameters) for end in (law.lower, law.upper))
        return -INFINITY if lower else law.lower, INFINITY if upper else law.upper

    @property
    def observation(self) -> Symbol | None:
        return self.likelihood.variable if self.likelihood else None

    @property
    def loss_formula(self) -> Expr:
        """The loss in the parameter and the estimate."""
        return self.loss(self.estimand, self.estimate)

    @property
    def is_general(self) -> bool:
        """Whether the problem is about every density, or every weight, so that no number can come of it."""
        return self.prior.arbitrary is not None or contains(self.loss.formula, Weight)

    @property
    def constants(self) -> tuple[Symbol, ...]:
        """The symbols that stand for known numbers: hyperparameters and the like."""
        used = self.loss.symbols | free(self.estimand) | self.others | (self.risk_loss or self.loss).symbols
        used |= free(Tuple(*self.arguments.values(), *[self.scored] * (self.scored is not None)))
        used = used.union(*(law.symbols for law in (*self.laws, *self.predicted.values())))
        used = used.union(*map(free, (*self.assumptions, *self._constraints)))
        return tuple(
            s
            for s in self.order
            if s in used and s not in (*self.parameters, *self.sizes, *self.sizes.values(), *self.names)
        )

    @property
    def conditions(self) -> tuple[Expr, ...]:
        """All that is assumed of the constants and the data."""
        size = [c for n in self.sizes.values() if n.is_Symbol for c in (IsInteger(n), Compare(n, ">=", ONE))]
        stated = (
            *self._constraints,
            *self.loss.constraints,
            *(self.risk_loss.constraints if self.risk_loss else ()),
            *size,
        )
        kept = (*(c for c in stated if free(c) and not self.parameters & free(c)), *self.assumptions)
        return tuple(c for c in kept if not _is_about_a_row(c, self.sizes))

    @property
    def numbers(self) -> dict[Symbol, Expr]:
        """The symbols that have a value, the sample size included."""
        numbers = dict(self.values)
        for x, size in self.sizes.items() if self.data else ():
            assert self.data is not None
            if size.is_Symbol:
                numbers[size] = self.data.sizes[x]
            elif size == 1 and (single := self.data.exact(SampleSum(x, x))) is not None:
                numbers[x] = single
        return numbers

    @property
    def records(self) -> Samples:
        return self.data.records if self.data else {}

    def unrestricted(self, symbols: frozenset[Symbol]) -> list[Symbol]:
        """The constants among these that no condition mentions."""
        return [s for s in self.constants if s in symbols and not any(s in free(c) for c in self.conditions)]

    def with_values_put_in(self) -> "Problem":
        def put_in(exprs: Iterable[Expr]) -> tuple[Expr, ...]:
            return tuple(substitute(expr, self.values) for expr in exprs)

        return replace(
            self.with_laws(lambda law: law.substituted(self.values)),
            loss=replace(
                self.loss,
                formula=put_in([self.loss.formula])[0],
                constraints=put_in(self.loss.constraints),
                half_width=self.loss.half_width and substitute(self.loss.half_width, self.values),
            ),
            scheme=self.scheme
            and replace(
                self.scheme,
                last=substitute(self.scheme.last, {s: v for s, v in self.values.items() if s != self.size}),
                constraints=put_in(self.scheme.constraints),
            ),
            estimand=substitute(self.estimand, self.values),
            arguments=dict(zip(self.arguments, put_in(self.arguments.values()), strict=True)),
            assumptions=put_in(self.assumptions),
            names=dict(zip(self.names, put_in(self.names.values()), strict=True)),
            values={symbol: value for symbol, value in self.values.items() if symbol in self.sizes.values()},
        )

    def summarised(self, exprs: Iterable[Expr]) -> dict[Expr, Expr]:
        """The statistics within these expressions that the data give exactly."""
        statistics = {part for expr in exprs for part in parts(expr) if isinstance(part, OverSample)}
        found = ((statistic, self.data.exact(statistic)) for statistic in statistics) if self.data else ()
        return {statistic: value for statistic, value in found if value is not None}


def _is_about_a_row(condition: Expr, observations: Iterable[Symbol]) -> bool:
    return bool(covariates_in(condition)) and not free(condition).isdisjoint(observations)


def fresh_symbol(candidates: Iterable[str], taken: Iterable[Symbol]) -> Symbol:
    """The first of these names that is free; failing that, the last one with a number."""
    names, candidates = {printed_form(symbol.name) for symbol in taken}, list(candidates)
    stem = candidates[-1].partition("_")[0]
    numbered = (f"{stem}_{index}" for index in range(1, len(names) + 2))
    return Symbol(next(name for name in (*candidates, *numbered) if printed_form(name) not in names))


def printed_form(name: str) -> str:
    """One spelling for the names that print alike."""
    return {"eps": "epsilon", "lam": "lambda"}.get(name, name).replace("_", "")
