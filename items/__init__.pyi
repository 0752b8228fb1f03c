from .bank import Bank as Bank
from .bundled import BUNDLED_COURSE as BUNDLED_COURSE
from .bundled import BUNDLED_NAME as BUNDLED_NAME
from .check import check_course as check_course
from .content import Content as Content
from .model import course_model as course_model
from .model import fitting_options as fitting_options
from .question import Instance as Instance
