import csv
import json
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import DocBin, Span
from spacy.training import Corpus
from spacy.training.converters import conll_ner_to_docs

import webner
from webner.errors import InputError
from webner.evaluate import evaluate

TEXT = "Helena Marsh flew from Oslo to meet Meridian Bank."


def ents(doc):
    return [(span.start_char, span.end_char, span.text, span.label_) for span in doc.ents]


@pytest.fixture
def exported(run, tmp_path):
    def export(to, name):
        done = run("export", "--to", to, "--output", tmp_path / name)
        assert done.exit_code == 0, done.output
        return tmp_path / name

    return export


def test_the_three_formats_of_lines_agree_in_the_tools_that_read_them(base, exported, run):
    base.correct("Oslo", "ORG")
    path = exported("jsonl", "lines.jsonl")
    records = [json.loads(line) for line in path.read_text().splitlines()]
    assert run("export", "--to", "jsonl").stdout == path.read_text()
    assert evaluate(base.tagger, path).overall.f1 == 100
    spans = [[(e["start"], e["end"], e["text"], e["type"]) for e in record["entities"]] for record in records]
    assert {span[3] for line in spans for span in line if span[2] == "Oslo"} == {"ORG"}
    texts = [record["text"] for record in records]
    assert len(texts) > 100 and not any(a in b for a in texts for b in texts if a != b)

    nlp, path = spacy.blank("en"), exported("docbin", "lines.spacy")
    docs = list(DocBin().from_disk(path).get_docs(nlp.vocab))
    assert [(doc.text, ents(doc)) for doc in docs] == list(zip(texts, spans, strict=True))
    aligned = [tag for example in Corpus(path)(nlp) for tag in example.get_aligned_ner()]
    assert "U-ORG" in aligned and aligned.count(None) < len(aligned) / 50

    converted = conll_ner_to_docs(exported("conll", "lines.conll").read_text(), n_sents=0, no_print=True)
    found = [(span.text.replace(" ", ""), span.label_) for doc in converted for span in doc.ents]
    assert found == [(span[2].replace(" ", ""), span[3]) for line in spans for span in line]


def test_names_as_csv_are_safe_and_serve_as_seeds(base, exported):
    base.correct("=Zed Works", "ORG")
    path = exported("csv", "names.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        names = {row["name"]: row for row in csv.DictReader(file)}
    assert len(names) == len(base.names()) and "'=Zed Works" in names
    assert (names["Oslo"]["type"], names["Oslo"]["source"]) == ("LOC", "seed")
    assert "Oslo" in webner.seeds.read_seeds(path).names["LOC"]


def test_patterns_load_in_an_entity_ruler(base, exported):
    base.reject("Oslo")
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").from_disk(exported("patterns", "patterns.jsonl"))
    assert [span[2:] for span in ents(nlp(TEXT))] == [("Helena Marsh", "PER"), ("Meridian Bank", "ORG")]


def test_a_slim_copy_tags_alike_and_holds_no_source(base, edit, run, tmp_path):
    base.correct("Oslo", "ORG")
    edit("""INSERT OR REPLACE INTO settings VALUES ('encoder', '"/home/someone/bert"')""")
    edit("UPDATE pages SET url = '/home/someone/notes.txt' WHERE id = 1; CREATE TABLE notes AS SELECT * FROM lines")
    done = run("export", "--to", "slim", "--output", tmp_path / "slim.db")
    slim, lines = webner.KnowledgeBase(tmp_path / "slim.db"), [row["text"] for row in base.sql("SELECT * FROM lines")]
    assert "still holds the seeds, learned names" in done.stderr and slim.info().notice in done.stderr
    assert list(slim.tagger.tag_many(lines)) == list(base.tagger.tag_many(lines))
    assert [name[:6] for name in slim.names()] == [name[:6] for name in base.names()]
    assert slim.sql("SELECT * FROM complete_contexts") == [] != slim.sql("SELECT name FROM arrays")
    data = slim.path.read_bytes()
    assert not any(secret.encode() in data for secret in ["gazette.example", "someone", *lines])
    with pytest.raises(InputError, match="no source lines"):
        slim.export("conll", tmp_path / "lines.conll")
    assert not (tmp_path / "lines.conll").exists()


def test_an_export_never_replaces_its_source(run, kb, tmp_path):
    (tmp_path / "link.db").symlink_to(kb)
    before = kb.read_bytes()
    assert "would be lost" in run("export", "--to", "slim", "-o", tmp_path / "link.db").stderr
    assert "folder that exists" in run("export", "--to", "csv", "-o", tmp_path / "no" / "names.csv").stderr
    assert kb.read_bytes() == before


def test_the_spacy_component(kb, tagger):
    nlp = spacy.blank("en")
    nlp.add_pipe("webner", config={"kb": str(kb)})
    expected = tagger.tag(TEXT)
    assert [ents(doc) for doc in (nlp(TEXT), *nlp.pipe([TEXT, ""]))] == [[e[:4] for e in expected]] * 2 + [[]]
    assert [span._.webner_score for span in nlp(TEXT).ents] == [entity.score for entity in expected]


@pytest.mark.parametrize(("overwrite", "first"), [(False, "Marsh"), (True, "Helena Marsh")])
def test_the_component_and_entities_already_there(kb, overwrite, first):
    nlp = spacy.blank("en")
    nlp.add_pipe("webner", config={"kb": str(kb), "overwrite": overwrite})
    doc = nlp.make_doc(TEXT)
    doc.ents = [Span(doc, 1, 2, "OLD"), Span(doc, 6, 7, "OLD")]
    assert [span.text for span in nlp(doc).ents] == [first, "Oslo", "meet", "Meridian Bank"]


def test_a_saved_pipeline_loads_by_entry_point_without_the_original(kb, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("webner", config={"kb": str(kb)})
    nlp.to_disk(tmp_path / "pipeline")
    kb.unlink()
    code = f"import spacy; print(spacy.load('pipeline')({TEXT!r}).ents)"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "(Helena Marsh, Oslo, Meridian Bank)\n", done.stderr
