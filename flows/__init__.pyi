from .attempt_rates import attempts as attempts
from .evaluation import RunSummary as RunSummary
from .evaluation import bisect as bisect
from .evaluation import evaluate as evaluate
from .generation import generate as generate
from .ranking import rank as rank
from .runtime.server import prefect_api as prefect_api
from .scheduling import evaluate_releases as evaluate_releases
