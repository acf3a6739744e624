"""Run NumPy code as it is written, and find the exact result of the same code.

The code runs once on plain arrays. A copy of it then runs on arrays that hold each number twice:
rounded, by the very same NumPy calls, and as an Arb ball. The rounded half must repeat the plain
run. If round-off flipped a branch, a further run takes the branches of the exact numbers. The
precision rises until the balls are narrow. Whatever has no exact counterpart stops the run.

The idea of a shadow value, and of blame that follows the error, is Herbgrind's (Sanchez-Stern,
Panchekha, Lerner and Tatlock, 2018).
"""

from .follow import Call as Call
from .follow import Failure as Failure
from .follow import Outcome as Outcome
from .follow import Untraceable as Untraceable
from .follow import follow as follow
from .follow import function_name as function_name
from .follow import in_format as in_format
from .follow import passing as passing
from .follow import source_at as source_at
from .linalg import CUT_OFF as CUT_OFF
from .run import TAKEN_AS_EXACT as TAKEN_AS_EXACT
from .run import Blame as Blame
from .run import Step as Step
