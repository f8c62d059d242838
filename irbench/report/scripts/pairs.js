// The tests of all pairs on one measure. Each pair is stored once, and can be asked for either way round.
{
  const negated = (value) => (value == null ? null : -value);
  const turned = (pair) => ({
    ...pair,
    difference: negated(pair.difference),
    low: negated(pair.high),
    high: negated(pair.low),
    effect: negated(pair.effect),
    wins: pair.losses,
    losses: pair.wins,
  });

  // Gives (a, b) => the test of run a against run b, by their places in the catalogue.
  irbench.loadPairs = async (measure) => {
    const pairs = new Map();
    for (const row of await irbench.load(measure.pairs)) {
      const [a, b, difference, low, high, effect, p, adjusted, wins, ties, losses, significant, winner] = row;
      pairs.set(`${a} ${b}`, { difference, low, high, effect, p, adjusted, wins, ties, losses, significant, winner });
    }
    return (a, b) => (a === b ? null : (pairs.get(`${a} ${b}`) ?? turned(pairs.get(`${b} ${a}`))));
  };

  // 1 if run a is significantly ahead, -1 if it is behind, and 0 otherwise.
  irbench.lead = (pair, a) => {
    if (!pair.significant) return 0;
    return pair.winner === null ? Math.sign(pair.difference) : pair.winner === a ? 1 : -1;
  };
  irbench.leadWords = (measure) => (measure.better === "neither" ? ["higher", "lower"] : ["better", "worse"]);
}
