from .base.errors import RecordingError as RecordingError
from .base.errors import Refusal as Refusal
from .base.errors import StentorError as StentorError
from .corpus.reader import read_corpus as read_corpus
from .corpus.recording import Recording as Recording
from .corpus.recording import Samples as Samples

__version__: str
