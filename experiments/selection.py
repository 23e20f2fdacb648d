"""Which selection operator is best on this data?"""

from common import study

import ga_elm

study(__doc__, ga_elm.grid(selection=ga_elm.OPERATORS["selection"]))
