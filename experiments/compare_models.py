"""How do the ELMs compare with the usual models on this data?"""

from common import arguments

import ga_elm

args = arguments(__doc__, repeats=5)
for dataset in args.data:
    comparison = ga_elm.compare_models(dataset, repeats=args.repeats, ordered=args.ordered)
    print(dataset.name, comparison.table().to_string(index=False), sep="\n")
    print(comparison.report(args.out / dataset.name))
