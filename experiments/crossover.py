"""Which crossover operator is best on this data?"""

from common import study

import ga_elm

study(__doc__, ga_elm.grid(crossover=ga_elm.operator_names("crossover", encoding="binary")))
