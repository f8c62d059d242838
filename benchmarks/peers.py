"""The scripts that a user of each Python peer would write: ``peers.py NAME QRELS RUN``. Prints the means as JSON."""

import json
import sys

TREC_NAMES = {"AP": "map", "nDCG@10": "ndcg_cut.10", "P@10": "P.10", "R@1000": "recall.1000", "RR": "recip_rank"}
RANX_NAMES = {"AP": "map", "nDCG@10": "ndcg@10", "P@10": "precision@10", "R@1000": "recall@1000", "RR": "mrr"}


def with_pytrec_eval(qrels_path, run_path):
    import pytrec_eval

    with open(qrels_path) as qrels_file, open(run_path) as run_file:  # noqa: PTH123 (pathlib would cost the peer time)
        qrels, run = pytrec_eval.parse_qrel(qrels_file), pytrec_eval.parse_run(run_file)
    scores = pytrec_eval.RelevanceEvaluator(qrels, set(TREC_NAMES.values())).evaluate(run).values()
    return {ours: sum(q[name.replace(".", "_")] for q in scores) / len(scores) for ours, name in TREC_NAMES.items()}


def with_ranx(qrels_path, run_path):
    import ranx

    qrels, run = ranx.Qrels.from_file(qrels_path, kind="trec"), ranx.Run.from_file(run_path, kind="trec")
    means = ranx.evaluate(qrels, run, list(RANX_NAMES.values()))
    return {ours: means[name] for ours, name in RANX_NAMES.items()}


if __name__ == "__main__":
    print(json.dumps({"pytrec_eval": with_pytrec_eval, "ranx": with_ranx}[sys.argv[1]](*sys.argv[2:])))
