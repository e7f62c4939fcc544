"""The exceptions webner raises. Each message names a cause and a remedy."""


class WebnerError(Exception):
    """Something the user can put right; the command line prints it without a traceback."""


class InputError(WebnerError):
    """A file or an option that the user supplied cannot be used."""


class KnowledgeBaseError(WebnerError):
    """A knowledge base cannot be opened or written."""


class SourceError(WebnerError):
    """No pages can be had from a search provider, a site or a corpus."""


class TrainingError(WebnerError):
    """The seeds and pages give nothing to learn from."""


class EncoderError(WebnerError):
    """The pretrained encoder cannot be had."""
