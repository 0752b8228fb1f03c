from .assessment import DONT_KNOW as DONT_KNOW
from .assessment import Assessment as Assessment
from .log.store import Log as Log
from .simulation.study import simulate as simulate
