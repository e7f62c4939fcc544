"""Choose what a training run does, from its method and from which of seeds, labels and sources it has."""

from webner.collect.sources import Sources
from webner.errors import InputError
from webner.learn import bootstrap, hmm, lm, paper, supervised
from webner.learn.labels import Labels
from webner.learn.result import Result
from webner.learn.run import Run
from webner.learn.unspaced import learner, segment

METHODS = ("bootstrap", "paper", "lm", "hmm")


def reads_pages(method: str, labels: Labels | None, sources: Sources) -> bool:
    """Whether the run collects pages. If not, it needs neither the network nor the encoder."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose one of {', '.join(METHODS)}.")
    named = bool(sources.search or sources.corpus)
    if method == "paper" and labels:
        raise InputError("The paper's method learns from seeds alone. Drop --labelled, or --method paper.")
    if method == "hmm" and (named or not labels):
        raise InputError("--method hmm learns from labelled text alone. Give --labelled, and no --corpus or --search.")
    if labels and sources.search and not any(labels.seeds.names.values()):
        raise InputError("Names from labelled text are never sent to a search provider. Give --seeds to search for.")
    return named or not (labels or method == "lm")


def _with_labels(run: Run, labels: Labels) -> Run:
    """A run whose seeds include the labelled names. They are searched for in a corpus only."""
    wider = Run(labels.with_names(run.seeds, run.rejected), run.rejected, run.collector, run.pool, run.cache)
    wider.private = {name for names in wider.searched.values() for name in names}
    for kind, names in run.searched.items():
        wider.private -= set(names) - run.private
        wider.searched[kind] = [*dict.fromkeys(names + wider.searched[kind])]
    wider.bring(labels.pages)
    return wider


def _bootstrap(run: Run, encoder: str | None) -> Result:
    return (learner.learn if segment.is_unspaced(run.seeds) else bootstrap.learn)(run, encoder)


def learn(run: Run, method: str, labels: Labels | None, encoder: str | None, *, collects: bool) -> Result:
    if not labels:
        if method == "lm":
            return lm.learn(run, run.first_pages() if collects else run.read(), None)
        return _bootstrap(run, encoder) if method == "bootstrap" else paper.learn(run)
    if method == "bootstrap" and (collects or len(set(labels.columns.tolist())) < len(run.seeds.names)):
        prior = _bootstrap(_with_labels(run, labels), encoder)
        return supervised.learn(run, prior.corpus, labels, prior)
    if collects:
        return lm.learn(run, _with_labels(run, labels).first_pages(), labels)
    run.bring(labels.pages)
    if method == "bootstrap":
        return supervised.learn(run, run.read(), labels)
    return lm.learn(run, run.read(), labels) if method == "lm" else hmm.learn(run, run.read(), labels)


def correct_summary(result: Result, labels: Labels | None) -> None:
    """Withdraw what the summary says that holds only for a search from seeds."""
    summary = result.settings["summary"]
    if result.automaton or (labels and len(result.corpus.pages) == len(labels.pages)):
        summary["seeds_never_found"] = []
    if labels:
        summary["pages_counted_only"] += len(labels.pages)
        labelled = {list(labels.seeds.names)[column] for column in set(labels.columns.tolist())}
        summary["types_with_few_seeds"] = [kind for kind in summary["types_with_few_seeds"] if kind not in labelled]
