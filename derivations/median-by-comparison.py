"""The median minimises expected absolute loss, shown without differentiating."""

import symbayes as sb


def median_proof(centre: str = "median(Y)") -> sb.Derivation:
    proof = sb.Proof("The median minimises expected absolute loss", "Y ~ any density f", let={"m": centre})
    proof.say("We show that $E|Y - a| >= E|Y - m|$ for every $a$. First take $a < m$.")
    below = proof.chain("E|Y - a| - E|Y - m|", assume="a < m").as_integral().split("a", "m").bound(at="a")
    below.then("=", "(m - a)*(P(Y >= m) - P(Y < m))", "additivity").then("=", "0", "$m$ is a median")
    proof.say("For $a > m$ the argument is mirrored.")
    above = proof.chain("E|Y - a| - E|Y - m|", assume="a > m").as_integral().split("m", "a").bound(at="a")
    above.then("=", "(a - m)*(P(Y <= m) - P(Y > m))", "additivity").then("=", "0", "$m$ is a median")
    return proof.check()


derivation = median_proof()

if __name__ == "__main__":
    print(derivation)
