import json
import re
from dataclasses import replace

import pytest

from irbench.core.errors import UsageError
from irbench.core.notice import Notice
from irbench.report.site import write_report
from tests.report.campaigns import MEASURES, files_of, qrels_of, run_of, zoo


def everything(folder):
    return "\n".join(f"{name}\n{content.decode(errors='replace')}" for name, content in files_of(folder).items())


def test_a_blind_site_has_no_document_query_or_topic_in_any_file(sites):
    secrets = (r"DOC-", r"\bq1[012]\b", "topic of", "A perfect title", "quality")
    full, blind = everything(sites("zoo")), everything(sites("blind"))
    assert all(re.search(secret, full) for secret in secrets)
    assert [secret for secret in secrets if re.search(secret, blind)] == []
    assert "repeated documents were dropped" in blind


def test_a_blind_site_does_not_change_when_scores_move_to_other_queries(tmp_path):
    """Whatever told of single queries would differ between the two campaigns."""

    def blind_site(name, ranks):
        qrels = qrels_of([(f"q{n}", "good", 1.0) for n in range(4)])
        rankings = {f"q{n}": [*"xyz"[: rank - 1], "good"] for n, rank in enumerate(ranks)}
        runs = [run_of("moved", rankings), run_of("fixed", {f"q{n}": ["good"] for n in range(4)})]
        runs = [replace(run, known_fingerprint="0") for run in runs]
        return files_of(write_report(qrels, runs, "RR", out=tmp_path / name, blind=True).parent)

    assert blind_site("first", [1, 2, 4, 1]) == blind_site("second", [4, 1, 1, 2])


def test_going_blind_removes_what_the_full_site_had(sites, tmp_path):
    write_report(zoo(), None, MEASURES, out=tmp_path)
    write_report(zoo(), None, MEASURES, out=tmp_path, blind=True)
    assert files_of(tmp_path) == files_of(sites("blind"))


def test_the_organiser_still_hears_the_details(tmp_path):
    heard = []
    write_report(zoo(), ["cat-one"], "RR", out=tmp_path, blind=True, on_notices=heard.extend)
    assert any("DOC-q1-bad" in notice.message for notice in heard)


def test_one_query_cannot_be_blind(tmp_path):
    with pytest.raises(UsageError, match="one query"):
        write_report(zoo(), out=tmp_path, blind=True, queries=["q1"])


def test_a_teams_site_names_no_other_team_or_run_in_any_file(sites):
    text = everything(sites("team"))
    assert not re.search("Aardvark|Civet|ant-one|ant-two|cat-one|Tuned ranker", text, re.IGNORECASE)
    assert not any(run.fingerprint in text for run in zoo().runs if run.metadata["team"] != "Bison")


def test_a_teams_ranks_are_those_among_all_runs(sites):
    standings = json.loads((sites("team") / "downloads/pairs.json").read_bytes())["standings"]
    assert [(one["run"], one["rank"]) for one in standings["RR"]] == [("bee-one", 3), ("bee-two", 4)]


def test_a_teams_run_is_thinly_judged_against_all_runs(tmp_path):
    assert 'class="judged thin"' in write_report(zoo(), None, "RR", out=tmp_path, team="Civet").read_text("utf-8")


def test_notices_that_name_others_lose_their_details(tmp_path):
    source = zoo()
    copied = (Notice("duplicate-run", "has the same rankings as ant-one"), Notice("short", "only 3 documents"))
    runs = tuple(replace(run, notices=copied) for run in source.runs)
    source = replace(source, runs=runs, notices=(Notice("skipped", "dodo.run was skipped"),))
    text = everything(write_report(source, None, "RR", out=tmp_path, team="Civet").parent)
    assert "duplicate run" in text
    assert "only 3 documents" in text
    assert not re.search("ant-one|dodo", text)


def test_a_teams_site_goes_beside_the_campaigns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert write_report(zoo(), None, "RR", team="Civet", blind=True).as_posix() == "reports/zoo-team-Civet/index.html"
    assert not re.search("DOC-|Bison", everything(tmp_path))


def test_an_unknown_team_is_refused(tmp_path):
    with pytest.raises(UsageError, match="Did you mean Bison"):
        write_report(zoo(), out=tmp_path, team="bisons")
    with pytest.raises(UsageError, match="no run has one"):
        write_report({"q": {"a": 1}}, {"q": {"a": 1.0}}, out=tmp_path, team="Bison")


@pytest.mark.parametrize(
    ("options", "secret"), [({"team": "Bison"}, "Aardvark"), ({"blind": True}, "DOC-q3-good"), ({"blind": True}, "q11")]
)
def test_a_campaigns_heading_and_metadata_are_left_out_if_they_tell_a_secret(tmp_path, options, secret):
    source, heard = zoo(), []
    runs = tuple(replace(run, metadata={**run.metadata, "note": f"BM25 beats ({secret})."}) for run in source.runs)
    source = replace(source, runs=runs, metadata={"title": "Track 2", "description": f"Think of {secret}, say."})
    text = everything(write_report(source, None, "RR", out=tmp_path, on_notices=heard.extend, **options).parent)
    assert secret not in text
    assert ">Track 2</h1>" in text
    assert f"description names {secret}" in heard[-1].message


def test_a_heading_given_for_the_site_stands_with_a_warning(tmp_path):
    heard = []
    index = write_report(zoo(), None, "RR", out=tmp_path, team="Bison", title="Civet Cup", on_notices=heard.extend)
    assert ">Civet Cup</h1>" in index.read_text(encoding="utf-8")
    assert "title names Civet" in heard[-1].message


def test_a_blind_site_says_that_its_test_can_find_nothing(tmp_path):
    index = write_report(zoo(), None, "RR", out=tmp_path, blind=True, test="randomisation", resamples=99)
    assert "below 0.1 under Holm&#39;s correction, so nothing can be significant</span>" in index.read_text("utf-8")


def test_no_site_names_the_organisers_folders(write, tmp_path):
    joined = write("private/both.run", "q1 Q0 a 1 2 x\nq2 Q0 a 1 2 x\nq1 Q0 b 1 2 y\nq2 Q0 a 1 2 y\n")
    text = everything(write_report({"q1": {"a": 1}, "q2": {"a": 1}}, joined, "RR", out=tmp_path / "site").parent)
    assert "both.run holds 2 systems" in text
    assert str(tmp_path) not in text
