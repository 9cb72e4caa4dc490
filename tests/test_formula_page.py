"""Each row of book/formulas.md, evaluated from its LaTeX and compared with an independent value."""

import re
from functools import partial
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
from latex import evaluate, plain, sides
from scipy import optimize, signal, special, stats

import bpelib as bp

PAGE = (Path(__file__).parents[1] / "book/formulas.md").read_text(encoding="utf-8")
SECTIONS = dict(part.split("\n", 1) for part in PAGE.split("\n## ")[1:])
ROW = re.compile(r"^\| \[(.+?)\]\(#[\w-]+\)(.*)\|$", flags=re.M)
TESTED = set()

X, Y = np.array([0.4, 2.1, 0.9, 3.3, 1.2]), np.array([1.7, 0.2, 0.8, 0.5, 1.1])
AT = np.array([0.3, 0.8, 1.9])
_nodes, _weights = special.roots_legendre(600)
GRID = np.exp(11 * _nodes - 6)  # A rule for integrals over a positive parameter.
STEP = 11 * _weights * GRID
PAIRS = {"n": 5, "S_x": X.sum(), "S_y": Y.sum(), "S_xy": X @ Y, "T": (1 + X) @ Y, "tildex": 1.5}
PAIRS |= {"m(x_i)": 1 + X, "m(tildex)": 2.5, "prod_i": np.prod, "x_i": X}


def formulas(text):
    """Return the pieces of mathematics, joining those that were cut only to fit a phone."""
    return re.findall(r"\$(.+?)\$", text.replace("$ $", " "))


class Section:
    """Call it with a row's name, and more symbols, for the value of that row's formula."""

    def __init__(self, title):
        self.introduction = formulas(SECTIONS[title].split("|")[0])
        self.rows = {name: formulas(rest) for name, rest in ROW.findall(SECTIONS[title])}
        self.symbols, self.unread = {}, set(self.rows)

    def define(self, *names, **symbols):
        """Add symbols, then those named, as the section's introduction defines them."""
        self.symbols |= symbols
        definitions = {plain(sides(tex)[0]): tex for tex in self.introduction if "=" in tex}
        for name in names:
            self.symbols[name] = evaluate(definitions[name], self.symbols)

    def __call__(self, name, part=0, /, **symbols):
        self.unread.discard(name)
        return evaluate(self.rows[name][part], self.symbols | symbols)


@pytest.fixture
def page(request):
    section = Section(request.param)
    yield section
    assert not section.unread


def section(title):
    TESTED.add(title)
    return pytest.mark.parametrize("page", [title], indirect=True)


def same(printed, known, rtol=1e-7):
    np.testing.assert_allclose(printed, known, rtol=rtol)


def proportional(printed, known):
    same(printed / np.sum(printed), known / np.sum(known))


def test_every_section_has_a_test_and_every_row_is_found():
    assert set(SECTIONS) == TESTED
    assert len(ROW.findall(PAGE)) == PAGE.count("\n| ") - len(SECTIONS)


@section("Any model")
def test_any_model(page):
    post = bp.fit_pseudo_exponential(X, Y, model="I", prior=bp.Gamma(2, 3))
    page.define(**{"int": np.sum, "int_0^infty": np.sum, "dtheta": STEP, "theta": GRID})
    page.define(**{"L(theta)": stats.expon.pdf(X[:, None], scale=1 / GRID).prod(axis=0)})
    page.define(**{"p(theta)": stats.gamma.pdf(GRID, 2, scale=1 / 3)})
    evidence = page("Evidence")
    same(evidence, special.gamma(7) * 3**2 / (3 + X.sum()) ** 7)
    posterior = page("Posterior", **{"p(D)": evidence})
    same(posterior[100:500], post["theta1"].pdf(GRID[100:500]))
    terms = {"f(tildexmidtheta)": GRID * np.exp(-2 * GRID), "p(thetamidD)": posterior}
    same(page("Predictive", **terms), post.predictive_x().pdf(2))

    fits = {m: bp.fit_pseudo_exponential(X, Y, model=m, prior=bp.Gamma(2, 3)) for m in ("I", "II")}
    terms = {"p(DmidM)": np.exp([fit.log_evidence for fit in fits.values()]), "Pr(M)": 0.5}
    proportional(page("Probability of a model", **terms), bp.compare(fits).probability[[*fits]])
    terms = {"p(theta)": stats.gamma.pdf(1 / AT, 3), "dtheta": -1 / AT, "dmu": AT}
    same(page("Change of variable", **terms), stats.invgamma.pdf(AT, 3))

    page.define(a=4.5, b=1.7, k=3)
    same(page("Gamma integral"), evaluate(sides(page.rows["Gamma integral"][0])[0], page.symbols))
    same(page("Gamma moments"), stats.gamma(4.5, scale=1 / 1.7).moment(3))
    mean = page("Lomax moments")
    same([mean, mean**2 * page("Lomax moments", 2)], stats.lomax(4.5, scale=1.7).stats())


@section("One exponential rate")
def test_one_rate(page):
    post = bp.fit_scalar(lambda rate: np.sum(np.log(rate) - rate * X), prior=bp.Gamma(2.5, 3))
    page.define("a", "b", **PAIRS, alpha=2.5, beta=3, theta=0.7)
    same(page("MLE"), post.mle["theta"], rtol=1e-6)
    same(page("Posterior").pdf(AT), post["theta"].pdf(AT))
    same(page("Predictive").sf(2), post["theta"].expect(lambda rate: np.exp(-2 * rate)))
    same(np.log(page("Evidence")), post.log_evidence)
    total = page("Law of $S_x$ over samples")
    same(total.sf(4), stats.poisson.cdf(5 - 1, 0.7 * 4))
    same(page("Bias of the MLE"), total.expect(lambda s: 5 / s - 0.7))
    same(page("Its mean squared error"), total.expect(lambda s: (5 / s - 0.7) ** 2))


@section("Pairs: sub-models with gamma priors")
def test_sub_models(page):
    prior = {"theta1": bp.Gamma(2.5, 3), "theta3": bp.Gamma(3.5, 0.6)}
    post = bp.fit_pseudo_exponential(X, Y, model="I", prior=prior)
    page.define("a_j", "b_1", "b_3", **PAIRS, alpha_j=[2.5, 3.5], beta_1=3, beta_3=0.6)
    (a1, a3), rates = page.symbols["a_j"], [page.symbols["b_1"], page.symbols["b_3"]]
    page.define(a_1=a1, a_3=a3, b_j=rates, beta_j=[3, 0.6], **{"prod_j=1,3": np.prod})
    same([page("MLE"), page("MLE", 1)], post.mle)
    same(page("Posterior").pdf(0.8), [post[name].pdf(0.8) for name in post.names])
    same(page("Predictive of $X$").pdf(AT), post.predictive_x().pdf(AT))
    same(page(r"Predictive of $Y$ given $\tilde x$").pdf(AT), post.predictive_y(1.5).pdf(AT))
    same(np.log(page("Evidence")), post.log_evidence)


@section("Pairs: sub-models with a pseudo-gamma prior")
@pytest.mark.parametrize("psi2", [0, 1.3])
def test_pseudo_gamma_prior(page, psi2):
    prior = bp.PseudoGamma(2.5, 3.5, 2, psi2, 4)
    post = bp.fit_pseudo_exponential(X, Y, model="I", prior=prior)
    page.define(**PAIRS, tau_1=2.5, tau_2=3.5, psi_1=2, psi_2=psi2, psi_3=4)
    page.define("a_1", "b_1(theta_3)", "a_3", "b_3", theta_3=GRID)
    page.define(**{"W(theta_3)": page(r"The weight $W(\theta_3)$")})
    theta3 = page(r"Posterior of $\theta_3$") * STEP
    theta3 /= theta3.sum()
    same(theta3 @ GRID, post["theta3"].mean())
    same(page(r"Posterior of $\theta_1$ given $\theta_3$").cdf(1) @ theta3, post["theta1"].cdf(1))
    unshifted = bp.fit_pseudo_exponential(X, Y, model="I", prior=bp.PseudoGamma(2.5, 3.5, 2, 0, 4))
    theta1 = page(r"Posterior of $\theta_1$, if $\psi_2 = 0$", theta_1=AT)
    proportional(theta1, unshifted["theta1"].pdf(AT))
    new_x = page("Predictive of $X$")
    same(new_x.sf(2) @ theta3, post.predictive_x().sf(2))
    given_x = theta3 * new_x.pdf(1.5) / (theta3 @ new_x.pdf(1.5))
    same(page(r"Predictive of $Y$ given $\tilde x$").sf(2) @ given_x, post.predictive_y(1.5).sf(2))
    gamma = stats.gamma.pdf(GRID, page.symbols["a_3"], scale=1 / page.symbols["b_3"]) * STEP
    evidence = page("Evidence", W=page.symbols["W(theta_3)"], E_plain=gamma.__matmul__)
    same(np.log(evidence), post.log_evidence)


@section("Pairs: the full model")
def test_full_model(page):
    prior = {"theta1": bp.Gamma(1, 1), "theta2": bp.Gamma(3, 0.7), "theta3": bp.Gamma(4, 2)}
    post = bp.fit_pseudo_exponential(X, Y, prior=prior)
    page.define("B_2", "B_3", "r_i", **PAIRS, beta_2=0, beta_3=0)
    best = optimize.minimize_scalar(
        lambda w: -page("MLE", -1, w=w), bounds=(0, 1), options={"xatol": 1e-10}
    )
    page.define("theta_2", "theta_3", s=page("MLE", 1), w=best.x)
    same([page.symbols["theta_2"], page.symbols["theta_3"]], post.mle[1:], rtol=1e-6)

    page.define("B_2", "B_3", "N", "r_i", alpha_2=3, alpha_3=4, beta_2=0.7, beta_3=2)
    page.define(k=np.arange(6), e_k=np.poly(-X))
    c = page("The weight $c_k$")
    for part, name in enumerate(["theta2", "theta3"]):
        same(page("Posterior, as a mixture", part).pdf(0.8) @ c / c.sum(), post[name].pdf(0.8))
    log_x = special.gammaln(6) - 6 * np.log(1 + X.sum())
    same(np.log(page("Evidence of $y$ given $x$", c_k=c, sum_k=np.sum)) + log_x, post.log_evidence)

    w = (_nodes + 1) / 2
    share = page("Posterior of the share $w$", w=w[:, None], prod=lambda x: x.prod(1)[:, None])
    share = share[:, 0] * _weights / (share[:, 0] @ _weights)
    page.define("theta_2", "theta_3", w=w, s=1, E=share.__matmul__)
    means = [page("Posterior means"), page("Posterior means", 2)]
    same(means, [post["theta2"].mean(), post["theta3"].mean()])
    total = page("Posterior of the total $s$")
    same(total.cdf(0.8 / page.symbols["theta_3"]) @ share, post["theta3"].cdf(0.8))
    name = r"Predictive of $Y$ given $\tilde x$"
    same(page(name, g=page(name, -1)).sf(2) @ share, post.predictive_y(1.5).sf(2))

    rate = 1 + 4 * AT  # Under PseudoGamma(4, 3, 2, 1, 4).
    prior = {("theta1", "theta3"): bp.PseudoGamma(4, 3, 2, 1, 4), "theta2": prior["theta2"]}
    weight = page("With a pseudo-gamma prior", **{"W(theta_3)": rate**3 / (rate + X.sum()) ** 8})
    coupled = bp.fit_pseudo_exponential(X, Y, prior=prior)
    proportional(weight * post["theta3"].pdf(AT), coupled["theta3"].pdf(AT))


@section("Sampling")
def test_sampling(page):
    from arviz_stats.base import array_stats

    densities = {"pi(theta)": AT[:, None], "pi(theta')": AT}
    flow = AT[:, None] * page("Metropolis acceptance", **densities)
    same(flow, np.minimum.outer(AT, AT))  # Balanced, and as large as it can be.
    terms = {"pi(e^z)": stats.gamma.pdf(np.exp(AT), 3), "z": AT}
    same(page(r"Density of $z = \log\theta$", **terms), stats.loggamma.pdf(AT, 3))

    # The variance of the mean of a long chain whose correlations are 0.6^k, from its covariances.
    lags = np.arange(1, 10**5)
    variance = 4 * (1 + 2 * (1 - lags / 10**5) @ 0.6**lags) / 10**5
    ess = page("ESS of $M$ draws", M=10**5, rho_k=0.6**lags, sum_kge1=np.sum)
    same(page("MCSE of a mean", sigma=2, ESS=ess) ** 2, variance, rtol=1e-4)
    noise = np.random.default_rng(1).normal(size=(4, 2000))
    chains = signal.lfilter([1], [1, -0.6], noise) + np.arange(4)[:, None]
    spreads = {"W": chains.var(axis=1).mean(), "B": chains.mean(axis=1).var(ddof=1)}
    same(page(r"$\hat R$", **spreads), array_stats.rhat(chains, method="identity"), rtol=1e-3)


@section("Lifetimes")
def test_lifetimes(page):
    failed, theta, law = np.array([1, 0, 1, 1, 0]), AT[:, None], bp.ChrisJerry(0.8)
    same(page("Chris-Jerry density", theta=0.8, t=AT), law.pdf(AT))
    same(page("Chris-Jerry survival", theta=0.8, t=AT), law.sf(AT))
    page.define(alpha=2.5, beta=3, n=5, m=3, t_i=X, delta_i=failed)
    for key, chosen in {"": True, "_delta_i=1": failed == 1, "_delta_i=0": failed == 0}.items():
        page.define(**{f"prod{key}": partial(np.prod, axis=-1, keepdims=True, where=chosen)})
    complete = bp.fit_chris_jerry(X, prior=bp.Gamma(2.5, 3))
    proportional(page("Chris-Jerry posterior", theta=theta), complete["theta"].pdf(theta))
    post = bp.fit_chris_jerry(X, event=failed, prior=bp.Gamma(2.5, 3))
    proportional(page("The same, with censoring", theta=theta), post["theta"].pdf(theta))
    likelihood = page("Censored likelihood", **{"f(t_i)": law.pdf(X), "S(t_i)": law.sf(X)})
    by_bayes = post["theta"].pdf(0.8) * np.exp(post.log_evidence) / bp.Gamma(2.5, 3).law().pdf(0.8)
    same(likelihood, by_bayes)
    terms = {"S(tmidtheta)": page("Chris-Jerry survival", theta=GRID, t=2), "dtheta": STEP}
    terms |= {"p(thetamidD)": post["theta"].pdf(GRID), "int": np.sum}
    same(page("Predictive survival", **terms), post.predictive().sf(2))
    curve = stats.ecdf(stats.CensoredData.right_censored(X, failed == 0)).sf
    terms = {"d_j": failed[X.argsort()], "r_j": [5, 4, 3, 2, 1], "prod_jlet": np.cumprod}
    same(page("Kaplan-Meier estimate", **terms), curve.evaluate(np.sort(X)))

    post = bp.fit_weibull(
        X, event=failed, prior={"rate": bp.Gamma(2.5, 3), "shape": bp.Gamma(3, 2)}
    )
    k, step = GRID[GRID < 30, None], STEP[GRID < 30, None]
    page.define("a", "b(k)", k=k, sum=lambda x: x.sum(axis=-1, keepdims=True))
    shape = page("Weibull shape", **{"p(k)": stats.gamma.pdf(k, 3, scale=1 / 2)}) * step
    shape /= shape.sum()
    same(np.sum(shape * k), post["shape"].mean())
    same(np.sum(shape * page("Weibull rate, given the shape").cdf(0.5)), post["rate"].cdf(0.5))
    same(np.sum(shape * page("Weibull predictive survival", t=2)), post.predictive().sf(2))


@section("Bayes estimates")
def test_bayes_estimates(page):
    law = stats.gamma(6, scale=1 / 4)
    theta = law.ppf((np.arange(20_001) + 0.5) / 20_001)
    page.define(theta=theta, E=np.mean, c=0.8, q=1.5, p=3, C_early=3, C_late=1)

    def minimiser(loss):
        options = {"bounds": (0.1, 5), "options": {"xatol": 1e-9}}
        return optimize.minimize_scalar(lambda d: np.mean(loss(d)), **options).x

    def best(name):
        return minimiser(lambda d: page(name, d=d))

    same([best("Squared"), best("Absolute")], [theta.mean(), np.median(theta)], rtol=1e-6)
    for name in ("LINEX", "Entropy", "Precautionary"):
        same(page(name, 1), best(name), rtol=1e-6)
        assert not page(name, d=theta).any()
    d = best("Power")
    assert abs(page("Power", -1, d=d, **{"sign(d-theta)": np.sign(d - theta)})) < 1e-6
    d = minimiser(lambda d: np.where(d < theta, 3 * (theta - d), d - theta))
    same(page("Unequal linear costs"), law.cdf(d), rtol=1e-4)


@section("Markov chains")
def test_markov_chains(page):
    days = np.random.default_rng(1).choice(3, 60, p=[0.5, 0.3, 0.2])
    counts = np.bincount(3 * days[:-1] + days[1:]).reshape(3, 3)
    post, identity = bp.fit_markov(days, max_order=1), np.eye(3)
    page.define(C=3, n_mi=counts, n_m=counts.sum(axis=1, keepdims=True))
    same(np.sum(counts * np.log(page("MLE"))), post.summary().log_likelihood[1])
    shares = (np.bincount(days) + 1 / 3) / 61  # One imaginary day keeps unseen classes possible.
    alpha = page("Centred prior, at order 1", barp_i=shares, **{"[i=m]": identity})
    page.define("a_mi", alpha_mi=alpha, A_m=alpha.sum(axis=1, keepdims=True))
    a = page.symbols["a_mi"]
    page.define(a_m=a.sum(axis=1, keepdims=True))
    same(page("Mean, and tomorrow's forecast"), post.transition_matrix(1))
    same(page("Mode of a row"), post.transition_matrix(1, estimate="mode"))
    same(page("Posterior of one entry").ppf(0.025).ravel(), post.transitions(1)["2.5%"])
    assert page.rows["Posterior of a row"] == [r"\mathrm{Dirichlet}(a_{m0}, \dots, a_{m,C-1})"]
    page.unread.remove("Posterior of a row")
    products = {"prod_m": np.prod, "prod_i": lambda x: x.prod(axis=1, keepdims=True)}
    same(np.log(page("Evidence for an order", **products)), post.summary().log_evidence[1])
    orders = bp.fit_markov(days, max_order=3, order_rate=1.7).summary()
    terms = {"p(DmidK)": np.exp(orders.log_evidence), "lambda": 1.7, "K": orders.index}
    proportional(page("Posterior of the order", **terms), orders.posterior)

    m = days[-1]
    page.define(a_m=a[m].sum(), a_mm=a[m, m], a_mj=a[m], a_ji=a.T, a_j=a.sum(axis=1))
    terms = {"[j=m]": identity[m], "[j=m=i]": np.diag(identity[m]), "sum_j": lambda x: x.sum(1)}
    same(page("Two-day forecast, at order 1", **terms), post.forecast(2, order=1).iloc[1])
    stay = stats.beta(a[m, m], a[m].sum() - a[m, m])
    terms = {"j": np.arange(3), "prod_j=0^{r-1}": np.prod}
    same(page("At least $r$ more days in class $m$, at order 1", **terms), stay.moment(3))
    same(page("Their mean number"), stay.expect(lambda p: p / (1 - p)))


COUNTS, EXPOSURE = np.array([9, 1, 12, 3, 0, 2]), np.array([1, 0.6, 1.4, 1, 0.8, 1.1])


@section("Poisson counts")
def test_poisson_counts(page):
    options = {"exposure": EXPOSURE, "prior": bp.Gamma(2.5, 3)}
    post = bp.fit_poisson(COUNTS, dispersion=1, **options)
    page.define("a", "b", alpha=2.5, beta=3, S_y=COUNTS.sum(), S_e=EXPOSURE.sum(), tildee=1.5)
    same(page("Posterior of a constant rate").pdf(AT), post["rate"].pdf(AT))
    constant = np.prod(EXPOSURE**COUNTS / special.factorial(COUNTS))
    same(np.log(page("Evidence", H=constant)), post.log_evidence)
    same(page("Predictive count", tildey=COUNTS), post.predictive(exposure=1.5).pmf(COUNTS))

    post = bp.fit_poisson(COUNTS, model="weibull", dispersion=1, **options)
    kappa, step = GRID[GRID < 20], STEP[GRID < 20]
    page.define("b(kappa)", w_t=6 * np.diff((np.arange(7) / 6) ** kappa[:, None]), e_t=EXPOSURE)
    terms = {"p(kappa)": stats.gamma.pdf(kappa, 2.5, scale=1 / 3), "y_t": COUNTS}
    shape = page("Shape of the drift", **terms) * step
    shape /= shape.sum()
    same(shape @ kappa, post["shape"].mean())
    same(shape @ page("Drifting rate, given its shape").cdf(3), post["rate"].cdf(3))

    post = bp.fit_poisson(COUNTS, **options)
    terms = {"N_t": COUNTS[:-1] + COUNTS[1:], "p_t": EXPOSURE[:-1] / (EXPOSURE[:-1] + EXPOSURE[1:])}
    page.define(phi=page("Estimate of the dispersion", J=5, y_t=COUNTS[:-1], **terms))
    same(page.symbols["phi"], post.dispersion)
    page.define(a=page("Quasi-posterior", 1), b=page("Quasi-posterior", 2))
    same(page("Quasi-posterior").pdf(AT), post["rate"].pdf(AT))
    mean, count = page("Its predictive count"), post.predictive(exposure=1.5)
    same([mean, page("Its predictive count", 1, tildemu=mean)], [count.mean(), count.var()])


@section("Change points")
def test_change_points(page):
    options = {"exposure": EXPOSURE, "prior": bp.Gamma(2.5, 3), "dispersion": 1}
    post, n = bp.fit_change_points(COUNTS, max_changes=2, **options), COUNTS.size
    y, e = (np.append(0, np.cumsum(values)) for values in (COUNTS, EXPOSURE))
    page.define(
        alpha=2.5, beta=3, n=n, a_ij=2.5 + abs(y - y[:, None]), b_ij=3 + abs(e - e[:, None])
    )
    regime = np.triu(page("A regime's evidence, without $H$"), 1)

    def cuttings(i, j, regimes):
        """Sum over every way of cutting the periods between two boundaries."""
        if regimes == 0:
            return float(i == j)
        cuts = combinations(range(i + 1, j), regimes - 1)
        return sum(np.prod([regime[p] for p in pairwise([i, *inner, j])]) for inner in cuts)

    forward = np.array([[cuttings(0, j, r) for j in range(n + 1)] for r in range(4)])
    backward = np.array([[cuttings(i, n, r) for i in range(n + 1)] for r in range(4)])
    single = page("Date of a single change", **{"M(0,i)": regime[0], "M(i,n)": regime[:, n]})
    proportional(single[:n], post.locations(1))
    page.define(**{"M(i,j)": regime, "F_k+1(n)": forward[3, n]})
    down = partial(np.sum, axis=0)
    terms = {"F_r-1(i)": forward[2, :, None], "sum_i<j": down}
    same(page("Forward recursion", **terms), forward[3])
    terms = {"k": [0, 1, 2], "F_k+1(n)": forward[1:, n]}
    proportional(page("Number of changes", **terms), post.changes_posterior)
    terms = {"F_r(i)": forward[1:3], "B_k+1-r(i)": backward[[2, 1]], "sum_r=1^{k}": down}
    same(page("A change at $i$, given $k$", **terms)[:n], post.locations(2))
    terms = {"F_r(i)": forward[:3, :, None], "B_k-r(j)": backward[2::-1, None], "sum_r=0^{k}": down}
    means = page("A regime from $i$ to $j$, given $k$", **terms) * page("Rate in period $t$").mean()
    same([means[:t, t:].sum() for t in range(1, n + 1)], post.rate_curve(changes=2)["mean"])

    a, b, name = page.symbols["a_ij"], page.symbols["b_ij"], "Size of a change, given its date"
    page.define(**{"a": a[0, 3], "b": b[0, 3], "a'": a[3, n], "b'": b[3, n]})
    share = evaluate(sides(page.rows[name][0])[0], page.symbols | {"theta": 1, "theta'": AT})
    one_change = bp.fit_change_points(COUNTS, max_changes=1, **options)
    same(page(name).cdf(share), one_change.ratio(at=3).cdf(AT))
