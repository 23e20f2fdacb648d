"""Which mutation operator is best on this data?"""

from common import study

import ga_elm

study(__doc__, ga_elm.grid(mutation=ga_elm.operator_names("mutation", encoding="binary")))
