from .bundled import BUNDLED_COURSE as BUNDLED_COURSE
from .bundled import BUNDLED_NAME as BUNDLED_NAME
from .model import course_model as course_model
from .model import fitting_options as fitting_options
