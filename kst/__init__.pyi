from .answers import DONT_KNOW as DONT_KNOW
from .errors import KstError as KstError
from .errors import KstWarning as KstWarning
from .formats.course import read_course as read_course
from .formats.structure_files import read_structure as read_structure
from .models.model import Model as Model
from .structures.structure import Structure as Structure
