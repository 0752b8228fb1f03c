from .assessment import DONT_KNOW as DONT_KNOW
from .assessment import Assessment as Assessment
from .log.replay import replay as replay
from .log.store import Log as Log
from .mastery.learner import Learner as Learner
from .mastery.walk import WalkRule as WalkRule
from .simulation.study import simulate as simulate
