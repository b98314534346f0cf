"""Progressively censored Burr XII lifetimes: three priors, four losses and the MLE. The data are made up."""

import symbayes as sb

study = sb.compare(
    title="The shape of a Burr XII law under progressive censoring",
    likelihood="x ~ Density(c*theta*x^(c - 1)*(1 + x^c)^(-theta - 1), 0, oo)",
    sampling="progressive(R)",
    prior={
        "gamma": "theta ~ Gamma(alpha, beta)",
        "quasi": "theta ~ Density(theta^(-k), 0, oo)",
        "flat": "theta ~ Density(1, 0, oo)",
    },
    loss={"squared": "squared", "entropy": "entropy", "LINEX": "linex(a)", "precautionary": "precautionary"},
    data={"x": [0.11, 0.28, 0.35, 0.52, 0.66, 0.81, 1.07, 1.49], "R": [2, 0, 0, 1, 0, 3, 0, 2]},
    values={"c": 2, "alpha": 3, "beta": 2, "k": 1, "a": 1},
    assume="a > 0",
    truths=[0.5, 1.5, 3],
    sizes=[8, 30],
)
print(study)
study.save("burr.tex")
study.risks.save("burr-risks.csv")
