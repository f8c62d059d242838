// The tests of all pairs on one measure. Each pair is stored once, and can be asked for either way round.
{
  const negated = (value) => (value == null ? null : -value);
  // A geometric mean's bound is a ratio, shown as a difference from the second run's score.
  const turnedBound = (measure, bound, [a, b]) =>
    bound != null && measure.aggregate === "geometric" ? (-a * bound) / (b + bound) : negated(bound);
  const turned = (measure, pair) => ({
    ...pair,
    means: pair.means.toReversed(),
    difference: negated(pair.difference),
    low: turnedBound(measure, pair.high, pair.means),
    high: turnedBound(measure, pair.low, pair.means),
    effect: negated(pair.effect),
    wins: pair.losses,
    losses: pair.wins,
  });

  // Gives (a, b) => the test of run a against run b, by their places in the catalogue.
  irbench.loadPairs = async (measure) => {
    const pairs = new Map();
    for (const row of await irbench.load(measure.pairs)) {
      const [a, b, difference, low, high, effect, p, adjusted, wins, ties, losses, significant, winner, shared] = row;
      const test = { difference, low, high, effect, p, adjusted, wins, ties, losses, significant, winner };
      pairs.set(`${a} ${b}`, { ...test, partial: !!shared, means: shared ?? [measure.means[a], measure.means[b]] });
    }
    return (a, b) => (a === b ? null : (pairs.get(`${a} ${b}`) ?? turned(measure, pairs.get(`${b} ${a}`))));
  };

  // 1 if run a is significantly ahead, -1 if it is behind, and 0 otherwise.
  irbench.lead = (pair, a) => {
    if (!pair.significant) return 0;
    return pair.winner === null ? Math.sign(pair.difference) : pair.winner === a ? 1 : -1;
  };
  // A sum is a count, which has no decimals.
  irbench.digitsOf = (measure) => (measure.aggregate === "sum" ? 0 : 4);
  irbench.leadWords = (measure) => (measure.better === "neither" ? ["higher", "lower"] : ["better", "worse"]);
}
