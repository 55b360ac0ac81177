"""Python runs this at its start, where `remembering_variables` has put it on the path."""

import os
from pathlib import Path

from tests.support.remembering import FOLDER_VARIABLE, remember_in

remember_in(Path(os.environ[FOLDER_VARIABLE]))
